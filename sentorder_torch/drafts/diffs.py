"""A unified diff of two versions of a draft, in time that grows with their length alone."""

import io
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_WINDOW = 150  # lines


class _WindowedMatcher(SequenceMatcher[str]):
    """Matches a window of lines at a time. difflib's own search takes the whole text again for each change.

    Rewriting moves no line far, so little is lost; and at worst the diff is longer than it need be.
    """

    a: Sequence[str]
    b: Sequence[str]

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        old = new = 0
        while old < len(self.a) and new < len(self.b):
            windows = self.a[old : old + _WINDOW], self.b[new : new + _WINDOW]
            found = SequenceMatcher(None, *windows).get_matching_blocks()[:-1]
            # A match near the window's end may be the wrong one, since the right one lies beyond it.
            kept = found[:1] + [each for each in found[1:] if max(each.a, each.b) < 3 * _WINDOW // 4]
            for each in kept:
                block = Match(old + each.a, new + each.b, each.size)
                if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == block[:2]:
                    last = blocks.pop()
                    block = last._replace(size=last.size + block.size)
                blocks.append(block)
            passed = (kept[-1].a + kept[-1].size, kept[-1].b + kept[-1].size) if kept else (_WINDOW, _WINDOW)
            old, new = old + passed[0], new + passed[1]
        return [*blocks, Match(len(self.a), len(self.b), 0)]


def unified_diff(old: str, new: str, name: str) -> str:
    """For `patch`, only a line feed ends a line, and only a tab ends a name that holds a space."""
    label = f"{name}\t" if " " in name else name
    lines = list(_hunks(_lines(old), _lines(new)))
    lines = [f"--- {label}\n", f"+++ {label}\n", *lines] if lines else []
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="\n").readlines()


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for hunk in _WindowedMatcher(None, old, new).get_grouped_opcodes():
        (_, old_begin, _, new_begin, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_range(old_begin, old_end)} +{_range(new_begin, new_end)} @@\n"
        for kind, old_begin, old_end, new_begin, new_end in hunk:
            yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in old[old_begin:old_end])
            yield from (f"+{line}" for line in new[new_begin:new_end] if kind != "equal")


def _range(begin: int, end: int) -> str:
    """Lines count from 1, and an empty range is named by the line before it."""
    return str(end) if end == begin + 1 else f"{begin + (end > begin)},{end - begin}"
