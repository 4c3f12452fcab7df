import pickle
from dataclasses import FrozenInstanceError

import pytest

from sktopic.text import Document, Mention, document, highlight


@pytest.mark.parametrize("mentions", [[], [Mention(0, 6, "Canada", 0.5), Mention(11, 17, None)]])
def test_is_an_immutable_value_that_pickles(mentions):
    original = Document("Canada and Jo Bloggs", "2001", mentions, id=("a", 1))
    copy = pickle.loads(pickle.dumps(original))
    assert copy == original
    assert hash(copy) == hash(original)
    assert [mention.entity for mention in copy.mentions] == [mention.entity for mention in mentions]
    with pytest.raises(FrozenInstanceError):
        copy.text = ""


@pytest.mark.parametrize("span", [(-1, 2), (2, 2), (3, 1), (0, 7)])
def test_a_mention_must_be_a_span_of_the_text(span):
    with pytest.raises(ValueError, match="no span"):
        Document("Canada", mentions=[Mention(*span, "Canada")])


def test_an_overlong_text_is_refused(monkeypatch):
    monkeypatch.setattr(document, "MAX_DOCUMENT_LENGTH", 10)
    assert Document("a" * 10).text
    with pytest.raises(ValueError, match="Split it"):
        Document("a" * 11)


def test_highlighting_escapes_text_and_titles():
    linked = Document("<b>AT&T</b> & Jo", mentions=[Mention(14, 16, None), Mention(3, 7, '"><script>')])
    html = linked._repr_html_()
    assert "<b>" not in html
    assert "<script>" not in html
    assert html.index(">AT&amp;T</mark>") < html.index(">Jo</mark>")
    assert highlight(Document("<b>AT&T")) == "&lt;b&gt;AT&amp;T"
