"""What a file is, by its first bytes: compressed text, or something that is not read."""

import re

SIGNATURE_BYTES = 16
COMPRESSED_ENDINGS = (".gz", ".bz2", ".xz", ".zst", ".zstd")

_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18",
}
_AS_A_TABLE = "save it as Parquet, JSON Lines or CSV"
_AS_TEXT = "save it as plain text or Markdown"
_NOT_READ = {
    rb"PK\x03\x04": "a zip archive or an Office file; unzip it, or save it as CSV or plain text",
    rb"\xd0\xcf\x11\xe0": "an Office file; save it as CSV or plain text",
    rb"%PDF-": f"a PDF; {_AS_TEXT}",
    rb"\{\\rtf": f"RTF; {_AS_TEXT}",
    rb"PAR1": "Parquet, which cannot be piped or compressed again; give the file itself",
    rb"ARROW1|FEA1|\xff{4}..\0\0": f"Arrow (or Feather); {_AS_A_TABLE}",
    rb"\x80[\x02-\x05]": f"a pickle, which is never loaded, since it can run code; {_AS_A_TABLE}",
    rb"\x93NUMPY": f"a NumPy array; {_AS_A_TABLE}",
    rb"\x89HDF": f"HDF5; {_AS_A_TABLE}",
    rb"SQLite format 3\0": f"an SQLite database; {_AS_A_TABLE}",
    rb"Obj\x01": f"Avro; {_AS_A_TABLE}",
    rb"ORC.{0,4}[\0-\x08]": f"ORC; {_AS_A_TABLE}",
    rb"7z\xbc\xaf": "a 7-Zip archive; unpack it",
    rb"Rar!\x1a": "a RAR archive; unpack it",
    rb"\x04\x22\x4d\x18": "LZ4-compressed; unpack it",
    rb"\xff\x06\0\0sNaPpY|\x82SNAPPY": "Snappy-compressed; unpack it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture; give its text",
}


def compression_of(start: bytes) -> str | None:
    """Return the name of the compression, if any. xopen would go by the file's ending, which may be wrong."""
    return next((name for name, signature in _COMPRESSIONS.items() if re.match(signature, start)), None)


def why_not_read(start: bytes) -> str | None:
    """Return what the file is and what to do with it, unless it may be text."""
    if compression_of(start):
        return "this is compressed twice; unpack it once"
    return next((f"this is {what}" for mark, what in _NOT_READ.items() if re.match(mark, start, re.DOTALL)), None)
