"""Showing control codes on a terminal, which would otherwise obey them."""

import re

_CONTROL_CODE = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\0?\n)|\xc2[\x80-\x9f]")


def with_codes_shown(data: bytes) -> bytes:
    """Spell the control codes in UTF-8 as JSON does, but for tabs and line ends. JSON keeps its meaning."""
    return _CONTROL_CODE.sub(lambda code: b"\\u%04x" % code[0][-1], data)
