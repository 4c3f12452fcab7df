"""The scikit-learn step that links names to Wikipedia."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from numbers import Real
from typing import Any, Self

from joblib import Parallel, delayed, effective_n_jobs
from sklearn.base import BaseEstimator, TransformerMixin

from sktopic.linking.annotation import Job, add_mentions, annotate
from sktopic.linking.knowledge_base import KnowledgeBase, StrPath
from sktopic.linking.mixin import LinkerMixin
from sktopic.linking.user_names import UserNames
from sktopic.text import Document, Mention, as_documents
from sktopic.text.columns import learn_text_column, text_column
from sktopic.text.tokenizer import batches

# Less text than this is linked before a worker would have started.
_MIN_PARALLEL_CHARACTERS = 2_000_000


class EntityLinker(LinkerMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Find the names in documents and link them to Wikipedia articles.

    A name's candidates are ranked by how often it links to each, by the words around it and by the
    document's other names. Nothing is learnt from the documents, so a document's links depend on that
    document alone. Mentions that a :class:`Document` already has are kept.

    Parameters
    ----------
    knowledge_base : str, path or KnowledgeBase, default="starter"
        What :meth:`KnowledgeBase.load` takes. The starter is a small excerpt of the English
        Wikipedia of 2006.
    threshold : float, default=0.4
        Link only when the probability of being right is at least this.
    aliases : dict, optional
        Your own names, each with the title that it always means: ``{"AWS": "Amazon_Web_Services"}``.
        The title need not be in the knowledge base. A name with a capital needs one in the text.
    entities : list of str, optional
        Your own titles, each found by its own name: ``["Kindle_Fire"]``.
    blocked : list of str, optional
        Titles that are never the answer, and names that are never linked.
    finder : callable, optional
        Finds the names in place of the built-in rules: ``finder(text)`` gives ``(start, end)`` spans to
        rank, or :class:`Mention` objects to keep. If it has a method ``batch(texts)``, that is used.
    text, time : column name, optional
        A data frame's text and time columns, where they are not evident.
    n_jobs : int, optional
        How many joblib workers share a large corpus. -1 uses every core.

    Attributes
    ----------
    fingerprint_ : str
        The knowledge base's fingerprint at the time of ``fit``.
    text_column_ : column name or None
        The text column that ``fit`` found in a data frame. ``transform`` reads the same one.

    Examples
    --------
    >>> [document] = EntityLinker().fit_transform(["Talks with the Soviet Union ended."])
    >>> [mention.entity for mention in document.mentions]
    ['Soviet_Union']
    """

    def __init__(
        self,
        knowledge_base: StrPath | KnowledgeBase = "starter",
        *,
        threshold: float = 0.4,
        aliases: Mapping[str, str] | None = None,
        entities: Sequence[str] | None = None,
        blocked: Sequence[str] | None = None,
        finder: Callable[[str], Iterable[Any]] | None = None,
        text: Hashable = None,
        time: Hashable = None,
        n_jobs: int | None = None,
    ) -> None:
        self.knowledge_base = knowledge_base
        self.threshold = threshold
        self.aliases = aliases
        self.entities = entities
        self.blocked = blocked
        self.finder = finder
        self.text = text
        self.time = time
        self.n_jobs = n_jobs

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the parameters, open the knowledge base, and find a data frame's text column."""
        knowledge_base = KnowledgeBase.load(self.knowledge_base)
        _compile(knowledge_base, self._settings())
        self.text_column_ = learn_text_column(self, X)
        self.fingerprint_ = knowledge_base.fingerprint
        return self

    def transform(self, X: Any) -> list[Document]:
        """Link documents.

        Parameters
        ----------
        X : iterable of str or Document, Series or data frame
            What :func:`as_documents` reads.

        Returns
        -------
        list of Document
            One for each input, with its text, time and id unchanged, and mentions in reading order.
        """
        knowledge_base, settings = KnowledgeBase.load(self.knowledge_base), self._settings()
        if getattr(self, "fingerprint_", knowledge_base.fingerprint) != knowledge_base.fingerprint:
            warnings.warn(
                f"{knowledge_base!r} has changed since this linker was fitted, so its entities may not be "
                "those that later steps know. Fit the pipeline again.",
                stacklevel=2,
            )
        documents = as_documents(X, text=text_column(self, X), time=self.time)
        if self.finder is None:
            mentions = self._recall_or_link(documents, knowledge_base, settings)
        else:
            mentions = self._link(_find_names(self.finder, documents), knowledge_base, settings)
        documents[:] = [
            Document(old.text, old.time, new, old.id) for old, new in zip(documents, mentions, strict=True)
        ]
        return documents

    def fit_transform(self, X: Any, y: Any = None) -> list[Document]:
        """The same as ``fit(X).transform(X)``."""
        return self.fit(X).transform(X)

    def _settings(self) -> tuple:
        """The checked parameters that decide the links, in a form that can be hashed."""
        if not isinstance(self.threshold, Real) or not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold is a probability from 0 to 1, not {self.threshold!r}.")
        if self.finder is not None and not callable(self.finder):
            raise TypeError(f"finder must be a function from a text to spans, not {self.finder!r}.")
        aliases = {} if self.aliases is None else self.aliases
        if not isinstance(aliases, Mapping):
            raise TypeError(
                "aliases must be a dict from names to titles, as in {'AWS': 'Amazon_Web_Services'}."
            )
        names, titles = _strings("aliases", aliases), _strings("aliases", aliases.values())
        own = _strings("entities", self.entities), _strings("blocked", self.blocked)
        return float(self.threshold), tuple(zip(names, titles, strict=True)), *own

    def _recall_or_link(
        self, documents: list[Document], knowledge_base: KnowledgeBase, settings: tuple
    ) -> list[tuple[Mention, ...]]:
        salt = blake2b(ascii(settings).encode(), digest_size=16).digest()
        keys = [
            (
                blake2b(doc.text.encode("utf-8", "surrogatepass"), digest_size=16, salt=salt).digest(),
                doc.mentions,
            )
            for doc in documents
        ]
        results: dict[Hashable, Any] = {key: knowledge_base.memo.get(key) for key in keys}
        new = {key: doc for key, doc in zip(keys, documents, strict=True) if results[key] is None}
        jobs = [Job(doc.text, doc.mentions) for doc in new.values()]
        for key, mentions in zip(new, self._link(jobs, knowledge_base, settings), strict=True):
            results[key] = mentions
            knowledge_base.memo.put(key, mentions)
        return [results[key] for key in keys]

    def _link(
        self, jobs: list[Job], knowledge_base: KnowledgeBase, settings: tuple
    ) -> list[tuple[Mention, ...]]:
        texts = [job.text for job in jobs]
        size = sum(map(len, texts))
        if size < _MIN_PARALLEL_CHARACTERS or (workers := effective_n_jobs(self.n_jobs)) == 1:
            return annotate(jobs, knowledge_base, _compile(knowledge_base, settings), settings[0])
        parts = batches(texts, min(size // (4 * workers), _MIN_PARALLEL_CHARACTERS))
        linked = Parallel(self.n_jobs, return_as="generator")(
            delayed(_link_to_columns)(jobs[part], knowledge_base, settings) for part in parts
        )
        return [tuple(map(Mention, *columns)) if columns else () for part in linked for columns in part]


def _link_to_columns(jobs: list[Job], knowledge_base: KnowledgeBase, settings: tuple) -> list[list[tuple]]:
    """Link in a worker. Columns travel several times faster than an object for each mention."""
    linked = annotate(jobs, knowledge_base, _compile(knowledge_base, settings), settings[0])
    return [list(zip(*mentions, strict=True)) for mentions in linked]


@lru_cache(maxsize=8)
def _compile(knowledge_base: KnowledgeBase, settings: tuple) -> UserNames:
    _, aliases, entities, blocked = settings
    return UserNames(knowledge_base, dict(aliases), entities, blocked)


def _strings(parameter: str, values: Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(values, str):
        raise TypeError(f"{parameter} must be a list of strings, not one string. Write [{values!r}].")
    strings = () if values is None else tuple(values)
    for value in strings:
        if not isinstance(value, str):
            raise TypeError(f"{parameter} must hold only strings, but has {value!r}.")
    return strings


def _find_names(finder: Any, documents: list[Document]) -> list[Job]:
    texts = [document.text for document in documents]
    results = list(finder.batch(texts) if hasattr(finder, "batch") else map(finder, texts))
    if len(results) != len(texts):
        raise ValueError(f"finder.batch gave {len(results)} results for {len(texts)} texts.")
    jobs = []
    for document, found in zip(documents, results, strict=True):
        spans, linked = [], []
        for span in found:
            start, end = span[:2]
            if not 0 <= start < end <= len(document.text):
                raise ValueError(
                    f"finder gave {span!r} for a text of {len(document.text):,} characters. "
                    "It must give (start, end), so that text[start:end] is the name."
                )
            if isinstance(span, Mention) and span.entity is not None:
                linked.append(span)
            else:
                spans.append((start, end))
        jobs.append(Job(document.text, add_mentions(document.mentions, linked), spans))
    return jobs
