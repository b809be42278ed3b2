import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.archive.diff import word_diff
from tests.site import prose


def test_neighbouring_words_change_as_one_phrase():
    assert word_diff("Minister admits grave error", "Minister denies any error") == [
        ("same", "Minister "),
        ("removed", "admits grave"),
        ("added", "denies any"),
        ("same", " error"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("not very happy", "very happy indeed", ["not"], ["indeed"]),
        ("He was happy.", "He was happy, he said.", [], [", he said"]),
        ("Mayor knew of bridge cracks", "Old bridge cracks were reported", ["Mayor knew of"], ["Old", "were reported"]),
    ],
)
def test_words_that_stay_are_not_marked(old, new, removed, added):
    pieces = word_diff(old, new)
    assert [text.strip() for kind, text in pieces if kind == "removed"] == removed
    assert [text.strip() for kind, text in pieces if kind == "added"] == added


def test_text_with_no_spaces_changes_by_character():
    assert word_diff("港口今天开放", "港口明天开放")[1:3] == [("removed", "今"), ("added", "明")]


@given(st.text("ab .\n港"), st.text("ab .\n港"))
def test_the_pieces_join_up_to_both_texts(old, new):
    pieces = word_diff(old, new)
    assert "".join(text for kind, text in pieces if kind != "added") == old
    assert "".join(text for kind, text in pieces if kind != "removed") == new


def test_edits_at_both_ends_of_a_book_are_still_single_words():
    book = prose("book", 60_000)
    changes = [piece for piece in word_diff(f"Old {book} Start", f"New {book} End") if piece[0] != "same"]
    assert changes == [("removed", "Old"), ("added", "New"), ("removed", "Start"), ("added", "End")]


def test_what_is_too_long_to_align_is_replaced_whole():
    old, new = "a b " * 50_000 + "c", "b a " * 50_000 + "d"
    assert word_diff(old, new) == [("removed", old), ("added", new)]
