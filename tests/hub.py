"""As much of the Hugging Face Hub as `huggingface_hub` needs to push and fetch a model, on loopback."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    """`repositories[name][revision]` is a commit's hash, and `commits[hash]` its files."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.commits = {}
        self.private = set()
        self.requests = []

    def commit(self, name, files, branch="main"):
        revisions = self.repositories.setdefault(name, {})
        sha = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[sha] = self.commits.get(revisions.get(branch), {}) | files
        revisions[branch] = revisions[sha] = sha
        return sha

    def files(self, name, revision="main"):
        return self.commits[self.repositories[name][revision]]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server
        path = unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        found = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/(\w+)/([^/]+)/?(.*))?", path)
        name, action, revision, file = found.groups() if found else [None] * 4
        if name not in hub.repositories or (name in hub.private and self.headers["Authorization"] != "Bearer hf_own"):
            return self.refuse("RepoNotFound")
        if action == "branch":
            hub.repositories[name][revision] = hub.repositories[name]["main"]
            return self.reply({})
        if (sha := hub.repositories[name].get(revision or "main")) is None:
            return self.refuse("RevisionNotFound")
        return getattr(self, action or "revision")(name=name, branch=revision, sha=sha, file=file, body=body)

    do_HEAD = do_POST = do_GET

    def create(self, asked):
        name = f"{asked['organization']}/{asked['name']}"
        is_new = name not in self.server.repositories
        if is_new:
            self.server.commit(name, {".gitattributes": b""})
            if asked.get("private") or asked.get("visibility") == "private":
                self.server.private.add(name)
        self.reply({"url": f"{self.server.address}/{name}"}, 200 if is_new else 409)

    def revision(self, name, sha, **_):
        self.reply({"id": name, "sha": sha, "siblings": [{"rfilename": each} for each in self.server.commits[sha]]})

    def tree(self, sha, **_):
        files = self.server.commits[sha].items()
        self.reply([{"type": "file", "path": path, "size": len(data), "oid": _oid(data)} for path, data in files])

    def resolve(self, sha, file, **_):
        if (data := self.server.commits[sha].get(file)) is None:
            return self.refuse("EntryNotFound")
        return self.reply(data, headers={"X-Repo-Commit": sha, "ETag": f'"{_oid(data)}"'})

    def preupload(self, body, **_):
        self.reply(
            {"files": [each | {"uploadMode": "regular", "shouldIgnore": False} for each in json.loads(body)["files"]]}
        )

    def commit(self, name, branch, body, **_):
        added = [each["value"] for each in map(json.loads, body.splitlines()) if each["key"] == "file"]
        sha = self.server.commit(name, {each["path"]: base64.b64decode(each["content"]) for each in added}, branch)
        self.reply({"commitOid": sha, "commitUrl": f"{self.server.address}/{name}/commit/{sha}"})

    def refuse(self, code):
        self.reply({"error": code}, 404, {"X-Error-Code": code})

    def reply(self, content, status=200, headers=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for key, value in {"Content-Length": str(len(data)), **(headers or {})}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _oid(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
