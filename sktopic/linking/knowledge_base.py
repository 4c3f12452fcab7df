"""The knowledge base as users see it."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sktopic.linking import store
from sktopic.linking.memo import Memo
from sktopic.linking.scanning import find, name_keys
from sktopic.linking.tables import unit
from sktopic.linking.titles import normalize_title
from sktopic.text import ENTITY_PREFIX
from sktopic.text.ranking import highest

StrPath = str | os.PathLike[str]
_STARTER = Path(__file__).parent / "starter"
_ROWS_AT_ONCE = 100_000


class KnowledgeBase:
    """Aliases with link counts, redirects, and word and entity vectors in one space.

    Open one with :meth:`load`, or build one with :meth:`from_dump` or :meth:`from_wikipedia2vec`.
    Its files are mapped into memory and never change, so copies, clones and pickles are references,
    and the workers on a machine share one copy of the data.

    Attributes
    ----------
    reference : str
        The name or absolute path that :meth:`load` takes.
    path : Path
        Its folder.
    language : str
        Wikipedia's code for the language, such as ``"en"``.
    fingerprint : str
        A hash of its content.
    """

    def __init__(self, reference: str, path: Path) -> None:
        self._manifest = store.read_manifest(path)
        self.tables, self._names = store.read(path, self._manifest)
        self.reference, self.path = reference, path
        self.language: str = self._manifest["language"]
        self.fingerprint: str = self._manifest["fingerprint"]
        self.title = lru_cache(maxsize=100_000)(self._names.titles.restore_key)
        self.memo = Memo()

    @classmethod
    def load(cls, name_or_path: "StrPath | KnowledgeBase" = "starter") -> "KnowledgeBase":
        """Open a knowledge base. Nothing is downloaded.

        Parameters
        ----------
        name_or_path : str or path, default="starter"
            ``"starter"`` for the one in the package, a folder, or the name of one that
            :func:`fetch_knowledge_base` has cached.
        """
        if isinstance(name_or_path, KnowledgeBase):
            return name_or_path
        if not isinstance(name_or_path, str | os.PathLike):
            raise TypeError(f"A knowledge base is given by its name or folder, not by {name_or_path!r}.")
        located = _locate(name_or_path)
        if located is None:
            cached = sorted(file.parent.name for file in store.cache_folder().glob(f"*/{store.MANIFEST}"))
            raise FileNotFoundError(
                f"No knowledge base is at {str(name_or_path)!r}: that is no folder with a {store.MANIFEST}, "
                f"and the known names are {['starter', *cached]}. Get one with "
                "sktopic.fetch_knowledge_base or KnowledgeBase.from_dump."
            )
        return _open(*located, store.state(located[1]))

    @classmethod
    def from_dump(
        cls,
        dumps: StrPath | Iterable[StrPath],
        path: StrPath,
        *,
        dim: int = 100,
        max_entities: int | None = None,
        max_vectors: int | None = None,
        vectors: Literal["svd", "wikipedia2vec"] = "svd",
        n_jobs: int | None = -1,
        verbose: bool = True,
    ) -> "KnowledgeBase":
        """Build a knowledge base from a Wikipedia dump in any language, and learn its ranker.

        Parameters
        ----------
        dumps : path or list of paths
            The ``pages-articles`` XML files of one wiki: plain, ``.bz2`` or ``.gz``.
        path : path
            The folder to make. A knowledge base that is already there is replaced only on success.
        dim : int, default=100
            The length of the vectors.
        max_entities : int, optional
            Keep only the most linked entities. By default, up to 6 million.
        max_vectors : int, optional
            How many words and entities get a vector. By default, up to 2 million.
        vectors : {"svd", "wikipedia2vec"}, default="svd"
            ``"svd"`` factorises co-occurrence counts, which is quick and repeatable.
            ``"wikipedia2vec"`` trains with that package, and needs the extra of the same name.
        n_jobs : int, default=-1
            How many processes read the dump. -1 uses every core.
        verbose : bool, default=True
            Show progress.
        """
        from sktopic.linking.dump.build import build

        files = [
            Path(dump).expanduser() for dump in ([dumps] if isinstance(dumps, str | os.PathLike) else dumps)
        ]
        if not files:
            raise ValueError("dumps is empty. Pass the path of at least one dump file.")
        if vectors not in ("svd", "wikipedia2vec"):
            raise ValueError(f"vectors must be 'svd' or 'wikipedia2vec', not {vectors!r}.")
        sizes = {
            "dim": dim,
            "max_entities": 6_000_000 if max_entities is None else max_entities,
            "max_vectors": 2_000_000 if max_vectors is None else max_vectors,
        }
        for name, size in sizes.items():
            if not isinstance(size, int | np.integer) or size < 2:
                raise ValueError(f"{name} must be a whole number of at least 2, not {size!r}.")
        build(files, path, **sizes, use_wikipedia2vec=vectors != "svd", n_jobs=n_jobs, verbose=verbose)
        return cls.load(Path(path))

    @classmethod
    def from_wikipedia2vec(
        cls, file: StrPath, path: StrPath, *, language: str = "en", verbose: bool = True
    ) -> "KnowledgeBase":
        """Convert a pretrained Wikipedia2Vec model. Aliases come from its titles and redirects.

        Parameters
        ----------
        file : path
            A text or ``.pkl`` model, compressed or not. A pickle can run code, so pass only one
            that you trust.
        path : path
            The folder to make. A knowledge base that is already there is replaced only on success.
        language : str, default="en"
            Wikipedia's code for the model's language.
        verbose : bool, default=True
            Show progress.
        """
        from sktopic.linking.wikipedia2vec import convert

        convert(file, path, language=language, verbose=verbose)
        return cls.load(Path(path))

    def info(self) -> dict[str, Any]:
        """Its origin and sizes."""
        return {
            "reference": self.reference,
            "language": self.language,
            "source": self._manifest["source"],
            "entities": len(self.tables.entities),
            "aliases": len(self.tables.aliases) - 1,
            "redirects": len(self._names.redirects),
            "word_vectors": len(self._names.vocabulary),
            "entity_vectors": int(np.count_nonzero(self.tables.entities["row"])),
            "dim": self.tables.vectors.shape[1],
            "bytes": sum(size for size, _ in self._manifest["files"].values()),
            "format_version": self._manifest["format_version"],
            "fingerprint": self.fingerprint,
        }

    def candidates(self, name: str) -> list[tuple[str, int]]:
        """The entities that a name may mean, likeliest first, with how often it links to each."""
        (start,), (stop,) = self.tables.candidate_ranges(find(self.tables.alias_keys, name_keys([name])))
        return [
            (self.title(int(row["entity"])), int(row["links"])) for row in self.tables.candidates[start:stop]
        ]

    def entity_number(self, title: str) -> int | None:
        """An entity's row in the tables, after redirects, or None. :attr:`title` is the inverse."""
        for spelling in (title, normalize_title(title)):
            if (number := _number(self._names.titles, spelling)) is not None:
                return number
            if (number := _number(self._names.redirects, spelling)) is not None:
                return int(self._names.redirect_targets[number])
        return None

    def lookup_vectors(self, terms: Iterable[str]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The vectors of words and of ``ENTITY/Title`` terms.

        Returns
        -------
        vectors : float32 array of shape (n_terms, dim)
            Zeros for a term without a vector.
        found : bool array of shape (n_terms,)
        """
        vectors = self.tables.vectors[np.fromiter(map(self._row, terms), dtype=np.int64)]
        scaled = vectors * np.float32(self._manifest["vector_scale"])
        return scaled.astype(np.float32, copy=False), np.count_nonzero(vectors, axis=1) > 0

    def similarity(self, first: str, second: str) -> float:
        """The cosine between two terms, each a word or ``ENTITY/Title``."""
        a, b = self._unit_vectors([first, second])
        return float(np.clip(a @ b, -1, 1))

    def most_similar(
        self, term: str, n: int = 10, kind: Literal["all", "words", "entities"] = "all"
    ) -> list[tuple[str, float]]:
        """The `n` words or entities nearest to a term, with their cosines."""
        if kind not in ("all", "words", "entities"):
            raise ValueError(f"kind must be 'all', 'words' or 'entities', not {kind!r}.")
        (query,), vectors = self._unit_vectors([term]), self.tables.vectors
        blocks = (vectors[at : at + _ROWS_AT_ONCE] for at in range(0, len(vectors), _ROWS_AT_ONCE))
        cosines = np.concatenate([np.where(block.any(axis=1), unit(block) @ query, -2) for block in blocks])
        words, entities = self._row_owners
        wanted = ((words >= 0) & (kind != "entities")) | ((entities >= 0) & (kind != "words"))
        wanted[self._row(term)] = False
        rows = np.flatnonzero(wanted & (cosines > -2))
        return [
            (
                self._names.vocabulary.restore_key(words[row])
                if words[row] >= 0
                else ENTITY_PREFIX + self.title(entities[row]),
                float(cosines[row]),
            )
            for row in rows[highest(cosines[rows], n)]
        ]

    @cached_property
    def _row_owners(self) -> NDArray[np.int32]:
        """For each vector, the number of its word and of its entity, or -1."""
        owners = np.full((2, len(self.tables.vectors)), -1, dtype=np.int32)
        for owner, rows in zip(
            owners, (self._names.vocabulary_rows, self.tables.entities["row"]), strict=True
        ):
            owner[rows] = np.arange(len(rows))
        return owners

    def _row(self, term: str) -> int:
        if term.startswith(ENTITY_PREFIX):
            number = self.entity_number(term.removeprefix(ENTITY_PREFIX))
            return 0 if number is None else int(self.tables.entities["row"][number])
        for spelling in (term, term.lower()):
            if (number := _number(self._names.vocabulary, spelling)) is not None:
                return int(self._names.vocabulary_rows[number])
        return 0

    def _unit_vectors(self, terms: Sequence[str]) -> NDArray[np.float32]:
        vectors, found = self.lookup_vectors(terms)
        if not found.all():
            term = terms[int(found.argmin())]
            meanings = self.candidates(term.removeprefix(ENTITY_PREFIX).replace("_", " "))
            hints = [ENTITY_PREFIX + title for title, _ in meanings if self._row(ENTITY_PREFIX + title)][:3]
            raise KeyError(
                f"{self!r} has no vector for {term!r}. "
                + (f"Try one of {hints}." if hints else f"A term is a word, or {ENTITY_PREFIX} and a title.")
            )
        return unit(vectors)

    def __repr__(self) -> str:
        return f"KnowledgeBase({self.reference!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, KnowledgeBase) and other.fingerprint == self.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __reduce__(self) -> tuple[Any, ...]:
        # The fingerprint is there for caches that hash a pickle, such as Pipeline(memory=...).
        return _reopen, (self.reference, self.fingerprint)

    def __deepcopy__(self, memo: dict) -> "KnowledgeBase":
        return self

    def __sklearn_clone__(self) -> "KnowledgeBase":
        return self


def is_knowledge_base(name_or_path: object) -> bool:
    """Whether this is a knowledge base, or a name or folder that :meth:`KnowledgeBase.load` would find."""
    if isinstance(name_or_path, str | os.PathLike):
        return _locate(name_or_path) is not None
    return isinstance(name_or_path, KnowledgeBase)


def _locate(name_or_path: StrPath) -> tuple[str, Path] | None:
    if name_or_path == "starter":
        return "starter", _STARTER
    path = Path(os.path.expanduser(name_or_path))
    if os.path.isfile(path / store.MANIFEST):
        return str(path.resolve()), path.resolve()
    cached = store.cache_folder() / path.name
    if name_or_path == path.name and os.path.isfile(cached / store.MANIFEST):
        return path.name, cached
    return None


@lru_cache(maxsize=8)
def _open(reference: str, path: Path, _state: object) -> KnowledgeBase:
    """One object for each knowledge base, until its files change."""
    return KnowledgeBase(reference, path)


def _reopen(reference: str, _fingerprint: str) -> KnowledgeBase:
    return KnowledgeBase.load(reference)


def _number(trie: Any, key: str) -> int | None:
    return trie.get(key.encode("utf-8", "replace").decode())  # A trie refuses lone surrogates.
