"""A text with its time, its label and the entities that it mentions."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any, NamedTuple

ENTITY_PREFIX = "ENTITY/"
MAX_DOCUMENT_LENGTH = 50_000_000


class Mention(NamedTuple):
    """A name in a text.

    Attributes
    ----------
    start, end : int
        ``text[start:end]`` is the name.
    entity : str or None
        A Wikipedia title with underscores, or None for a name that the knowledge base lacks.
    score : float, default=1.0
        Confidence in the link, from 0 to 1.
    """

    start: int
    end: int
    entity: str | None
    score: float = 1.0


@dataclass(frozen=True, slots=True, init=False)
class Document:
    """An immutable text with what is known about it.

    Parameters
    ----------
    text : str
        At most 50 million characters.
    time : object, optional
        When it was written, in any form that :func:`parse_times` reads.
    mentions : iterable of Mention, optional
        The names in it. They are kept as a tuple, in the order given.
    id : hashable, optional
        The row's label, such as a pandas index label.
    """

    text: str
    time: Any
    mentions: tuple[Mention, ...]
    id: Hashable

    def __init__(
        self, text: str, time: Any = None, mentions: Iterable[Mention] = (), id: Hashable = None
    ) -> None:
        if not isinstance(text, str):
            raise TypeError(f"A document's text must be a str, not {type(text).__name__}.")
        length = len(text)
        if length > MAX_DOCUMENT_LENGTH:
            raise ValueError(
                f"A document has {length:,} characters, and the limit is {MAX_DOCUMENT_LENGTH:,}. "
                "Split it into chapters or paragraphs, which also gives better topics."
            )
        mentions = tuple(mentions)
        for mention in mentions:
            if not isinstance(mention, Mention):
                raise TypeError(f"mentions must hold Mention(start, end, entity) objects, not {mention!r}.")
            if not 0 <= mention.start < mention.end <= length:
                raise ValueError(
                    f"{mention} is no span of a text of {length:,} characters. "
                    "Offsets count characters, so that text[start:end] is the name."
                )
        assign = object.__setattr__
        assign(self, "text", text)
        assign(self, "time", time)
        assign(self, "mentions", mentions)
        assign(self, "id", id)

    def __reduce__(self) -> tuple[Any, ...]:
        # Four columns pickle several times faster than an object for each mention.
        return _unpickle_document, (self.text, self.time, self.id, *zip(*self.mentions, strict=True))

    def _repr_html_(self) -> str:
        return f'<div style="white-space:pre-wrap">{highlight(self)}</div>'


# Several times quicker than calling the class.
mention_from_fields = partial(tuple.__new__, Mention)


def _unpickle_document(text: str, time: Any, id: Hashable, *columns: tuple) -> Document:
    return Document(text, time, map(mention_from_fields, zip(*columns, strict=True)), id)


def disjoint_mentions(mentions: Iterable[Mention]) -> list[Mention]:
    """Put mentions in reading order. Where they overlap, keep the earliest, then the longest."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def highlight(document: Document) -> str:
    """Write a document as an HTML fragment, with each mention in a ``<mark>`` element.

    The text and the titles are escaped, so the result is safe to put in a page. A mark has the class
    ``entity`` or ``unknown-name``, and shows its entity and score on hover.
    """
    text, parts, position = document.text, [], 0
    for start, end, entity, score in disjoint_mentions(document.mentions):
        if entity is None:
            kind, title, colour = "unknown-name", "not in the knowledge base", "#8884"
        else:
            kind, title, colour = "entity", f"{entity} ({score:.2f})", "#fb26"
        parts += [
            escape(text[position:start]),
            f'<mark class="{kind}" title="{escape(title)}" '
            f'style="background:{colour};color:inherit;border-radius:3px">{escape(text[start:end])}</mark>',
        ]
        position = end
    parts.append(escape(text[position:]))
    return "".join(parts)
