import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktopic import Document, Mention
from sktopic.inspection.excerpts import Excerpter


def test_marks_whole_words_and_names():
    text = "🎉 Wheat, buckwheat and Canada Wheat for Jo Bloggs"
    mentions = [Mention(23, 35, "Canada_Wheat"), Mention(40, 49, None)]
    assert Excerpter(["wheat"], 100)(Document(text, mentions=mentions)) == [
        ["🎉 "],
        ["Wheat", "word"],
        [", buckwheat and "],
        ["Canada Wheat", "entity", "Canada Wheat"],
        [" for "],
        ["Jo Bloggs", "name"],
    ]


def test_finds_words_in_unspaced_text():
    assert ["金利", "word"] in Excerpter(["金利"], 100)(Document("銀行が金利を上げた"))


@pytest.mark.parametrize("filler", ["Nothing to see here. ", "no full stop at all "])
def test_goes_to_the_passage_on_the_topic(filler):
    parts = Excerpter(["wheat"], 100)(Document(filler * 50 + "More wheat and wheat. " + filler * 50))
    assert parts.count(["wheat", "word"]) == 2
    assert parts[0] == ["… "]
    assert parts[-1][0].endswith(" …")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text("ab .\n金", min_size=1, max_size=200),
    st.lists(st.tuples(st.integers(0, 199), st.integers(1, 90))),
)
def test_an_excerpt_is_a_short_piece_of_the_text(text, spans):
    mentions = [Mention(start, start + size, "A") for start, size in spans if start + size <= len(text)]
    parts = Excerpter(["a", "金", "ENTITY/A"], 40)(Document(text, mentions=mentions))
    excerpt = "".join(part[0] for part in parts).removeprefix("… ").removesuffix(" …")
    assert excerpt in text
    assert 0 < len(excerpt) <= 40
