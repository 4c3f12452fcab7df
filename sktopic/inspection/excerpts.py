"""Cut from a document the passage that best shows a topic, with its names and top words marked."""

import re
from collections.abc import Sequence

import numpy as np

from sktopic.text import ENTITY_PREFIX, Document, Mention
from sktopic.text.document import disjoint_mentions

# The passage is sought only this far into a document, so that a book costs no more than an article.
_SEARCHED = 20_000
_CHARACTERS_PER_MARK = 10
# In place of a score, this tells a top word from a name.
_WORD = -1.0
# In Thai, Lao, Burmese, Khmer, Japanese and Chinese a word may start and end anywhere.
_TWO_LETTERS = re.compile(r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2}")


class Excerpter:
    """Makes one topic's excerpts, of about `length` characters, given its top `terms`."""

    def __init__(self, terms: Sequence[str], length: int) -> None:
        self.length = length
        self.titles = {term.removeprefix(ENTITY_PREFIX) for term in terms if term.startswith(ENTITY_PREFIX)}
        words = sorted((term for term in terms if not term.startswith(ENTITY_PREFIX)), key=len, reverse=True)
        self.words = re.compile("|".join(map(re.escape, filter(None, words))) or "(?!)", re.IGNORECASE)

    def __call__(self, document: Document) -> list[list[str]]:
        """The passage as parts: ``[text]``, ``[text, "word" or "name"]`` or ``[text, "entity", title]``."""
        text = document.text[: _SEARCHED + self.length]
        names = [mention for mention in document.mentions if mention.end <= len(text)]
        words = [
            Mention(*match.span(), None, _WORD)
            for match in self.words.finditer(text)
            if not (_is_inside_word(text, match.start()) or _is_inside_word(text, match.end()))
        ]
        marks = disjoint_mentions(names + words)
        start, end = self._window(
            text, [mark.start for mark in marks if mark.score == _WORD or mark.entity in self.titles]
        )
        marks = [mark for mark in marks if start <= mark.start < end]
        # A mark weighs far more in the file than its letters do, so a list of names ends sooner.
        if len(marks) > (most := self.length // _CHARACTERS_PER_MARK):
            marks, end = marks[:most], marks[most].start
        parts, position = [["… "]] if start else [], start
        for mark in marks:
            kind = ["word" if mark.score == _WORD else "name"]
            if mark.entity:
                kind = ["entity", mark.entity.replace("_", " ")]
            parts += [[text[position : mark.start]], [text[mark.start : min(mark.end, end)], *kind]]
            position = mark.end
        parts.append([text[position:end] + (" …" if end < len(document.text) else "")])
        return [part for part in parts if part[0]]

    def _window(self, text: str, hits: list[int]) -> tuple[int, int]:
        """The stretch with most hits, from the start of a sentence or a word."""
        if len(text) <= self.length:
            return 0, len(text)
        sentences = np.array([0, *(match.end() for match in re.finditer(r"[.!?]\s+|[。\n]", text))])
        openings = sentences[np.searchsorted(sentences, hits, side="right") - 1]
        starts = np.append(
            0, np.where(np.subtract(hits, openings) < self.length // 2, openings, hits)
        ).astype(int)
        found = np.searchsorted(hits, starts + self.length) - np.searchsorted(hits, starts)
        # A document's opening says what it is about, so a later passage has to be clearly better.
        start = int(starts[found.argmax()]) if found.max() > 2 * found[0] else 0
        # Near the end of the text there is room for earlier sentences too.
        start = int(sentences[sentences >= len(text) - self.length].min(initial=start))
        end = min(start + self.length, len(text))
        space = text.rfind(" ", end - 30, end)
        return start, space if start < space and end < len(text) else end


def _is_inside_word(text: str, position: int) -> bool:
    return position > 0 and _TWO_LETTERS.match(text, position - 1) is not None
