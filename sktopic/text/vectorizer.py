"""Count words and entities."""

import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sktopic.text.analysis import ACCENT_STRIPPERS, Analysis, Analyzer, add_ngrams
from sktopic.text.columns import learn_text_column, text_column
from sktopic.text.document import ENTITY_PREFIX, Document
from sktopic.text.inputs import DocumentList, as_documents, check_columns_read
from sktopic.text.stop_words import detect_languages, get_stop_words, language_code
from sktopic.text.term_matrix import TermMatrix, object_array
from sktopic.text.token_order import TokenOrder
from sktopic.text.tokenizer import batches
from sktopic.text.vocabulary import Frequencies, count_terms, document_limits, explain_no_terms, select_terms

# A corpus is analysed in parts of this many characters, which bounds the temporary arrays.
_PART_CHARACTERS = 32_000_000
# fit_batches counts at most this many distinct terms at a time.
_CAPACITY = 2_000_000
# A language shows in a corpus's commonest words.
_COMMON_WORDS = 1000


class EntityAwareVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn documents into counts of words and entities.

    A linked mention becomes the one term ``ENTITY/Title`` in place of its words, and an unknown name the
    one term ``first_last``. A name that is not in the vocabulary, because it is rare or new, counts as
    its words. Plain strings have no mentions, and give words alone.

    Parameters
    ----------
    lowercase : bool, default=True
        Entities keep their case either way.
    strip_accents : {"ascii", "unicode"}, optional
        Remove accents from words, as ``CountVectorizer`` does.
    preprocessor : callable, optional
        Rewrites text before it is lowered and tokenized. It is called on each mention, and on each
        stretch between mentions.
    tokenizer : callable, optional
        Splits a stretch of text into strings, of which only punctuation is dropped. The built-in one
        handles every script, Chinese, Japanese and Thai included, and drops numbers and lone characters.
    token_pattern : str, optional
        A regular expression that matches tokens, in place of the built-in tokenizer.
    stop_words : "auto", str, collection of str or None, default="auto"
        ``"auto"`` takes the built-in lists of the languages found in the training text. A language is
        given as ``"de"`` or ``"german"``. A collection may hold entities too.
    ngram_range : (int, int), default=(1, 1)
        The shortest and longest runs of words to count. Entities are counted alone.
    max_df : int or float, default=0.7
        Cut terms that are in more documents than this number (int) or share (float).
    min_df : "auto", int or float, default="auto"
        Cut terms that are in fewer. ``"auto"`` is the fifth root of the number of documents (2 for 30,
        4 for 1,000, 10 for 100,000), lowered if it would cut half of the tokens.
    max_features : int, optional
        Keep only so many of the most frequent terms.
    vocabulary : iterable of str, or mapping from str to column, optional
        Count exactly these terms, whatever the limits and the stop words.
    binary : bool, default=False
        Count a term at most once in a document.
    dtype : dtype, default=numpy.int32
        The type of the counts.
    keep_order : bool, default=True
        Keep each row's tokens in order, at 4 bytes a token. Word2vec and coherence over windows use them.
    text, time : column name, optional
        A data frame's text and time columns, when they are not evident. See :func:`as_documents`.
        Only a pipeline's first step sees the frame, so behind a linker give them to the linker.

    Attributes
    ----------
    terms_ : object array of shape (n_terms,)
        The term of each column.
    vocabulary_ : dict
        The column of each term.
    languages_ : list of str
        The codes of the languages whose built-in stop words were used.
    stop_words_ : set of str
        The stop words that were used.
    text_column_ : column name or None
        The text column that ``fit`` found in a data frame. ``transform`` reads the same one.

    Examples
    --------
    >>> from sktopic import Document, EntityAwareVectorizer, Mention
    >>> linked = Document("The Amazon floods", mentions=[Mention(4, 10, "Amazon_River")])
    >>> EntityAwareVectorizer().fit([linked, "An amazon parrot"]).get_feature_names_out().tolist()
    ['ENTITY/Amazon_River', 'amazon', 'floods', 'parrot']
    """

    terms_: NDArray[np.object_]
    vocabulary_: dict[str, int]
    languages_: list[str]
    stop_words_: set[str]

    def __init__(
        self,
        *,
        lowercase: bool = True,
        strip_accents: str | None = None,
        preprocessor: Callable[[str], str] | None = None,
        tokenizer: Callable[[str], Sequence[str]] | None = None,
        token_pattern: str | None = None,
        stop_words: str | Collection[str] | None = "auto",
        ngram_range: tuple[int, int] = (1, 1),
        max_df: float = 0.7,
        min_df: float | str = "auto",
        max_features: int | None = None,
        vocabulary: Iterable[str] | Mapping[str, int] | None = None,
        binary: bool = False,
        dtype: Any = np.int32,
        keep_order: bool = True,
        text: Hashable = None,
        time: Hashable = None,
    ) -> None:
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.token_pattern = token_pattern
        self.stop_words = stop_words
        self.ngram_range = ngram_range
        self.max_df = max_df
        self.min_df = min_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.binary = binary
        self.dtype = dtype
        self.keep_order = keep_order
        self.text = text
        self.time = time

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the vocabulary from anything that :func:`as_documents` reads."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> TermMatrix:
        """Learn the vocabulary and count its terms, tokenizing only once."""
        return self._count(*self._fit(X))

    def fit_batches(self, batches: Iterable[Any]) -> Self:
        """Learn the vocabulary from a corpus larger than memory, reading it once.

        The tokens wait in a temporary file, at about 5 bytes each. The result is that of :meth:`fit`,
        except that past two million distinct terms the rarest are forgotten as counting goes on.

        Parameters
        ----------
        batches : iterable
            Each item is a collection of documents, as :meth:`fit` takes.
        """
        self._check_parameters()
        with tempfile.TemporaryFile() as spool:
            n_parts, column = 0, None
            for batch in batches:
                column = learn_text_column(self, batch) if column is None else column
                for analysis in self._analyze(self._read_for_fit(batch, column)):
                    pickle.dump(analysis, spool, protocol=pickle.HIGHEST_PROTOCOL)
                    n_parts += 1

            def replay() -> Iterator[Analysis]:
                spool.seek(0)
                return (pickle.load(spool) for _ in range(n_parts))

            self._learn(replay, _CAPACITY)
        self.text_column_ = column
        return self

    def transform(self, X: Any) -> TermMatrix:
        """Count the vocabulary's terms: one row for each document, in order.

        Returns
        -------
        TermMatrix of shape (n_documents, n_terms)
        """
        if not hasattr(self, "terms_"):
            if self.vocabulary is not None:
                return self.fit_transform(X)
            check_is_fitted(self)
        documents = as_documents(X, text_column(self, X), self.time)
        return self._count(documents, self._analyze(documents))

    def inverse_transform(self, X: Any) -> list[NDArray[np.object_]]:
        """Return the terms that each row of a matrix of counts has."""
        check_is_fitted(self)
        return [self.terms_[row.nonzero()[1]] for row in sparse.csr_matrix(X)]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the term of each column."""
        check_is_fitted(self)
        return self.terms_.copy()

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: the counts stay sparse, and the model after this step makes the data frame."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    @property
    def _analyzer(self) -> Analyzer:
        tokenizer = self.tokenizer
        if tokenizer is None and self.token_pattern is not None:
            tokenizer = re.compile(self.token_pattern).findall
        return Analyzer(self.lowercase, self.strip_accents, self.preprocessor, tokenizer)

    def _fit(self, X: Any) -> tuple[DocumentList, list[Analysis]]:
        self._check_parameters()
        column = learn_text_column(self, X)
        documents = self._read_for_fit(X, column)
        analyses = list(self._analyze(documents))
        self._learn(lambda: analyses)
        self.text_column_ = column
        return documents, analyses

    def _read_for_fit(self, X: Any, found_column: Hashable) -> DocumentList:
        documents = as_documents(X, self.text if found_column is None else found_column, self.time)
        check_columns_read(documents, self.text, self.time)
        return documents

    def _analyze(self, documents: list[Document]) -> Iterator[Analysis]:
        parts = list(batches([document.text for document in documents], _PART_CHARACTERS)) or [slice(0)]
        return (self._analyzer.analyze(documents[part]) for part in parts)

    def _learn(self, analyses: Callable[[], Iterable[Analysis]], capacity: int | None = None) -> None:
        languages, stop_words = self._choose_stop_words(analyses)
        if self.vocabulary is not None:
            terms = _listed_terms(self.vocabulary)
        else:
            terms = self._choose_terms(analyses, stop_words, capacity)
        # Nothing is assigned before this point, so a failed or interrupted fit keeps the last one.
        vocabulary = {term: column for column, term in enumerate(terms)}
        self.__dict__.update(
            terms_=object_array(terms),
            vocabulary_=vocabulary,
            languages_=languages,
            stop_words_={word for word in stop_words if word not in vocabulary},
        )

    def _choose_stop_words(self, analyses: Callable[[], Iterable[Analysis]]) -> tuple[list[str], set[str]]:
        languages: list[str] = []
        if not isinstance(self.stop_words, str):
            words = set(() if self.stop_words is None else self.stop_words)
        else:
            automatic = self.stop_words == "auto"
            languages = (
                detect_languages(_common_words(analyses())) if automatic else [language_code(self.stop_words)]
            )
            words = get_stop_words(*languages)
        if languages and not self.lowercase:
            words |= {word.capitalize() for word in words}
        spell = self._analyzer.spell
        return languages, {word if word.startswith(ENTITY_PREFIX) else spell(word) for word in words}

    def _choose_terms(
        self, analyses: Callable[[], Iterable[Analysis]], stop_words: set[str], capacity: int | None
    ) -> list[str]:
        def count(names: set[str] | None) -> Frequencies:
            parts = (self._sequence(part, part.join_names(names), stop_words) for part in analyses())
            return count_terms(parts, capacity)

        found = count(None)
        least, most = document_limits(found, self.min_df, self.max_df)
        terms = select_terms(found, least, most, self.max_features)
        chosen, names, any_cut = stop_words.union(terms), set(), False
        for part in analyses():
            mentioned = part.name_terms()
            names |= chosen.intersection(mentioned)
            any_cut |= not chosen.issuperset(mentioned)
        if any_cut:
            # The names that were cut give their words back, which changes the words' frequencies.
            found = count(names)
            terms = select_terms(found, least, most, self.max_features, first=names)
        if not terms:
            raise ValueError(explain_no_terms(found, least, most))
        return terms

    def _sequence(
        self, analysis: Analysis, order: TokenOrder, stop_words: set[str], wanted: Collection[str] = ()
    ) -> tuple[list[str], TokenOrder]:
        """Drop stop words and noise, unless they are wanted, and add n-grams."""
        unwanted = stop_words | {term for term in self._analyzer.noise(analysis.terms) if term not in wanted}
        dropped = np.fromiter(map(unwanted.__contains__, analysis.terms), dtype=bool)
        order = order.renumber(np.where(dropped, -1, np.arange(len(dropped))))
        least, most = self.ngram_range
        return (analysis.terms, order) if most == 1 else add_ngrams(analysis.terms, order, least, most)

    def _count(self, documents: DocumentList, analyses: Iterable[Analysis]) -> TermMatrix:
        counts, orders = [], []
        for analysis in analyses:
            # A name that is a stop word goes, and takes its words with it.
            known = {
                term for term in analysis.name_terms() if term in self.vocabulary_ or term in self.stop_words_
            }
            terms, order = analysis.terms, analysis.join_names(known)
            if self.ngram_range[1] > 1:
                terms, order = self._sequence(analysis, order, self.stop_words_, self.vocabulary_)
            columns = np.fromiter(
                map(self.vocabulary_.get, terms, repeat(-1)), dtype=np.int32, count=len(terms)
            )
            order = order.renumber(columns)
            counts.append(order.to_counts(len(self.terms_)))
            if self.keep_order:
                orders.append(order)
        ids = [document.id for document in documents]
        times = [document.time for document in documents]
        matrix = TermMatrix(
            counts[0] if len(counts) == 1 else sparse.vstack(counts, format="csr"),
            terms=self.terms_,
            ids=None if all(label is None for label in ids) else ids,
            id_names=documents.id_names,
            times=None if all(time is None for time in times) else times,
            token_order=TokenOrder.concatenate(orders) if orders else None,
        )
        matrix.data = (matrix.data > 0 if self.binary else matrix.data).astype(self.dtype, copy=False)
        return matrix

    def _check_parameters(self) -> None:
        ngrams = self.ngram_range
        rules = {
            "min_df": (
                self.min_df == "auto" or _is_frequency(self.min_df),
                "'auto', a number of documents, or a share of them from 0.0 to 1.0",
            ),
            "max_df": (
                _is_frequency(self.max_df),
                "a number of documents, or a share of them from 0.0 to 1.0",
            ),
            "max_features": (
                self.max_features is None
                or (isinstance(self.max_features, Integral) and self.max_features > 0),
                "None or a positive integer",
            ),
            "ngram_range": (
                np.shape(ngrams) == (2,)
                and np.asarray(ngrams).dtype.kind == "i"
                and 1 <= ngrams[0] <= ngrams[1],
                "the least and the most words in a term, such as (1, 2)",
            ),
            "strip_accents": (self.strip_accents in (None, *ACCENT_STRIPPERS), "None, 'ascii' or 'unicode'"),
            "preprocessor": (self.preprocessor is None or callable(self.preprocessor), "None or a function"),
            "tokenizer": (
                self.tokenizer is None or callable(self.tokenizer),
                "a function, or None for the built-in one, which also cuts Chinese and Japanese into words",
            ),
            "stop_words": (
                self.stop_words is None
                or (
                    isinstance(self.stop_words, Collection)
                    and all(isinstance(word, str) for word in self.stop_words)
                ),
                "'auto', a language, a collection of strings, or None",
            ),
        }
        for name, (is_valid, expected) in rules.items():
            if not is_valid:
                raise ValueError(f"{name} must be {expected}, but is {getattr(self, name)!r}.")


def _is_frequency(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= (np.inf if isinstance(value, Integral) else 1)


def _common_words(analyses: Iterable[Analysis]) -> Counter[str]:
    common: Counter[str] = Counter()
    for analysis in analyses:
        counts = np.bincount(analysis.words.columns)
        for word in np.argsort(-counts, kind="stable")[:_COMMON_WORDS].tolist():
            common[analysis.terms[word].lower()] += int(counts[word])
    return common


def _listed_terms(vocabulary: Iterable[str] | Mapping[str, int]) -> list[str]:
    """The terms of the ``vocabulary`` parameter, in the order of their columns."""
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError("A vocabulary's columns must be 0, 1, 2, ... with no gap or repeat.")
        terms = sorted(vocabulary, key=vocabulary.__getitem__)
    else:
        terms = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else list(vocabulary)
    if isinstance(vocabulary, str) or not terms or len(set(terms)) < len(terms):
        raise ValueError("vocabulary must be a collection of at least one term, with none repeated.")
    return terms
