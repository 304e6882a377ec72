"""Unified diffs that `patch` applies."""

import difflib
import io


def unified_diff(old: str, new: str, name: str) -> str:
    """For `patch`, only a line feed ends a line, and only a tab ends a name that holds a space."""
    label = f"{name}\t" if " " in name else name
    lines = difflib.unified_diff(_lines(old), _lines(new), label, label)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()
