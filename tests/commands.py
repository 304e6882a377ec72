import json
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "sentorder_torch"]


def write(name, *records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def parse(text):
    return [json.loads(line) for line in text.splitlines()]
