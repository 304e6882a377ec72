import difflib
import subprocess
from shutil import which
from unittest.mock import patch

import pytest
import sentencex
from hypothesis import given
from hypothesis import strategies as st

from sentorder_torch import split_sentences
from sentorder_torch.drafts import diffs
from sentorder_torch.drafts.diffs import unified_diff

LINES = st.lists(st.sampled_from([f"{each}\n" for each in ("", *"abcdefgh")]), max_size=40)


@given(LINES, LINES)
def test_a_short_text_has_the_diff_that_difflib_gives(old, new):
    assert unified_diff("".join(old), "".join(new), "a") == "".join(difflib.unified_diff(old, new, "a", "a"))


def draft(count, is_changed):
    def paragraph(at):
        return f"Two {at}.\nOne.\nThree." if is_changed(at) else f"One. Two {at}.\nThree."

    return "\n\n".join(map(paragraph, range(count)))


@pytest.mark.skipif(which("patch") is None, reason="patch is not installed")
@pytest.mark.parametrize("every", [1, 2, 170])
def test_a_long_diff_applies_and_holds_only_what_changed(tmp_path, every):
    old, new = draft(400, lambda _: False), draft(400, lambda at: at % every == 0)
    diff = unified_diff(old, new, "a")
    (tmp_path / "a").write_text(old)
    subprocess.run(["patch", "-p0", "--fuzz=0"], input=diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "a").read_text() == new
    assert diff.count("\n-") == len(range(0, 400, every))


def test_no_search_for_a_match_covers_more_than_a_window():
    find = difflib.SequenceMatcher.find_longest_match
    with patch.object(difflib.SequenceMatcher, "find_longest_match", autospec=True, side_effect=find) as spy:
        unified_diff(draft(400, lambda _: False), draft(400, lambda at: at % 2), "a")
    assert max(len(call.args[0].a) for call in spy.call_args_list) == diffs._WINDOW


@pytest.mark.parametrize(("sentence", "gap"), [("橋{}が落ちた。", ""), ("Завод им. Кирова закрыл цех {}.", " ")])
def test_a_long_paragraph_is_split_a_window_at_a_time(sentence, gap):
    sentences = [sentence.format(at) for at in range(2000)]
    sentences[1000] = sentence.format("я" * 9000)
    with patch.object(sentencex, "segment", side_effect=sentencex.segment) as spy:
        assert split_sentences(gap.join(sentences), language="ru" if gap else "ja") == sentences
    assert max(len(call.args[1]) for call in spy.call_args_list) <= 16_000
