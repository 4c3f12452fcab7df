"""A held-out likelihood on which pipelines with different vocabularies predict the same events.

The events are plain words. Every candidate starts from the same word frequencies u(w), and may tilt them
for a document d by what its topics say of the terms that it counts w as:

    p(w | d) = u(w) r(w, d) / Z(d),    r(w, d) = sum over t of share(t | w) p(t | d) / p(t) + share(cut | w)

Here p(t) is the mean of p(t | d) over the documents, and Z(d) makes the words sum to 1. A word that the
candidate cuts has r = 1, so cutting it neither hides it nor costs more than the chance to predict it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.compose import ColumnTransformer

from sktopic.models.chain import FittedChain, unwrap
from sktopic.text import ENTITY_PREFIX, Document, as_documents
from sktopic.text.analysis import Analyzer, entity_term, normalize
from sktopic.text.columns import text_column
from sktopic.text.document import disjoint_mentions
from sktopic.text.tokenizer import batches, tokenize, tokenize_batch

# Words are held out in runs of about this many, so that most names and phrases stay on one side.
_RUN = 8
# A term that the observed text lacks still accounts for its own words, as if seen this often.
_PSEUDO_COUNT = 0.1
_CELLS_AT_ONCE = 20_000


def likelihood_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Score a pipeline by how well it predicts held-out words, fairly across vocabularies.

    Use it as ``scoring=`` whenever a search changes the terms: linking on and off, ``min_df``,
    ``max_df``, ``max_features``, ``stop_words``. Under plain perplexity the smallest vocabulary wins.

    Every other run of about eight words is blanked out. The whole pipeline reads what is left, and
    predicts the missing words. An entity predicts the words of its mentions, and a word that is not in
    the vocabulary is left to its overall frequency.

    Parameters
    ----------
    estimator : fitted pipeline or search
        It must take documents, so it starts with a linker or a vectorizer, ours or scikit-learn's.
        The model may also be scikit-learn's ``LatentDirichletAllocation``.
    X : documents
    y : ignored

    Returns
    -------
    float
        The mean log-likelihood of a held-out word, less that under word frequencies alone, in nats.
        Higher is better. A model with one topic scores 0, whatever its vocabulary.
    """
    chain = unwrap(estimator)
    if not chain.steps or sparse.issparse(X):
        raise TypeError(
            "likelihood_scorer predicts the words of documents, so it needs a pipeline that starts from "
            "text, and the texts. On one fixed matrix, the model's own score is already fair."
        )
    first = chain.steps[0]
    if isinstance(first, ColumnTransformer):
        raise TypeError(
            "likelihood_scorer rewrites the texts, so the first step must take texts. In place of the "
            "ColumnTransformer, pass the column itself, or name it in EntityAwareVectorizer(text=...)."
        )
    documents = as_documents(X, text_column(first, X), getattr(first, "time", None))
    observed, held_out = _hold_out(documents)
    analysis = Analyzer().analyze([Document(text) for text in (*(part.text for part in observed), *held_out)])
    counts = analysis.words.to_counts(max(len(analysis.terms), 1))
    seen, unseen = counts[: len(documents)], counts[len(documents) :]
    if not unseen.nnz:
        raise ValueError("No document has two words, so there is nothing to hold out and predict.")

    matrix, mentions = _vectorize(chain, observed)
    shares, cut = _shares(chain, matrix, mentions, analysis.terms, _column_sums(seen))
    frequencies = _column_sums(counts) / counts.sum()
    lengths = np.asarray(unseen.sum(axis=1)).ravel()
    mixtures = _Mixtures.infer(chain, matrix)
    usual = sum(lengths[rows] @ weights @ topics for rows, weights, topics in mixtures) / lengths.sum()
    gain = 0.0
    for rows, weights, topics in mixtures:
        # Each mixture component's r for every word; r(w, d) is linear in them.
        ratios = shares @ np.divide(topics, usual, out=np.ones_like(topics), where=usual > 0).T + cut[:, None]
        gain += _sum_of_logs(unseen[rows].tocoo(), weights, ratios)
        gain -= lengths[rows] @ np.log(weights @ (frequencies @ ratios))
    return float(gain / lengths.sum())


def _hold_out(documents: list[Document]) -> tuple[list[Document], list[str]]:
    """Each document with every other run of words blanked out in place, and the text that was removed."""
    observed, held_out = [], []
    texts = [document.text for document in documents]
    for batch in batches(texts):
        tokens = tokenize_batch(texts[batch])
        is_capital = np.array([word[0].isupper() for word in tokens.words], dtype=bool)
        for row, document in enumerate(documents[batch]):
            words = slice(tokens.offsets[row], tokens.offsets[row + 1])
            cuts = [0, *tokens.starts[words][_run_starts(is_capital[words])].tolist(), len(document.text)]
            runs = [document.text[start:end] for start, end in pairwise(cuts)]
            # Length decides which side goes, so that openings and endings are both predicted.
            side = len(document.text) % 2 if len(runs) > 1 else 1
            held_out.append(" ".join(runs[side::2]))
            # The comma keeps a linker from reading a name across the gap.
            runs[side::2] = [",".center(len(run)) for run in runs[side::2]]
            text = "".join(runs)
            whole = [m for m in document.mentions if text[m.start : m.end] == document.text[m.start : m.end]]
            observed.append(Document(text, document.time, whole))
    return observed, held_out


def _run_starts(is_capital: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The words that begin each run but the first. A cut between capitals moves on past the name."""
    n_words = len(is_capital)
    step = min(_RUN, (n_words + 1) // 2) or 1
    even = np.arange(step, n_words, step)
    allowed = np.append(np.flatnonzero(~(is_capital[1:] & is_capital[:-1])) + 1, n_words)
    moved = allowed[np.searchsorted(allowed, even)]
    # A long stretch of capitals is a headline, not a name.
    return np.where((moved < n_words) & (moved < even + step), moved, even)


def _vectorize(chain: FittedChain, documents: list[Document]) -> tuple[Any, Counter[tuple[str, str]]]:
    """The model's input, and how often each entity's term was written in each way."""
    plain = all(document.time is None and not document.mentions for document in documents)
    takes_documents = not plain and not hasattr(chain.steps[0], "build_analyzer")
    data: Any = documents if takes_documents else [document.text for document in documents]
    linked = data
    for step in chain.steps:
        linked = data if isinstance(data, list) else linked
        data = step.transform(data)
    return data, Counter(
        (entity_term(entity), document.text[start:end])
        for document in linked
        if isinstance(document, Document)
        for start, end, entity, _ in disjoint_mentions(document.mentions)
        if entity is not None
    )


def _shares(
    chain: FittedChain, matrix: Any, mentions: Counter[tuple[str, str]], words: list[str], seen: np.ndarray
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """The share of each word's occurrences that counts as each term, and the share that is cut."""
    terms, totals = chain.terms.tolist(), _column_sums(matrix)
    columns = {term: column for column, term in enumerate(terms)}
    rows = {word: row for row, word in enumerate(words)}
    spellings: list[tuple[str, int, float]] = [
        (text, columns[term], count) for (term, text), count in mentions.items() if term in columns
    ]
    for column, term in enumerate(terms):
        if term.startswith(ENTITY_PREFIX):
            title = term.removeprefix(ENTITY_PREFIX).partition("_(")[0]
            spellings.append((title.replace("_", " "), column, _PSEUDO_COUNT))
        else:
            spellings.append(
                (term if term in rows else term.replace("_", " "), column, totals[column] + _PSEUDO_COUNT)
            )
    cells = [
        (rows[word], column, count)
        for text, column, count in spellings
        for word in ((text,) if text in rows else tokenize(normalize(text)))
        if word in rows
    ]
    table = np.array(cells, dtype=np.float64).reshape(-1, 3)
    counted = sparse.csr_matrix((table[:, 2], table[:, :2].T.astype(int)), shape=(len(words), len(terms)))
    explained = np.asarray(counted.sum(axis=1)).ravel()
    whole = np.maximum(np.maximum(explained, seen), _PSEUDO_COUNT)
    return sparse.diags(1 / whole) @ counted, 1 - explained / whole


@dataclass(frozen=True)
class _Mixtures:
    """A model's p(t | d) as ``weights @ topics``, background included, for each group of rows.

    A dynamic model has a group for each period, whose topics are made anew on each pass to save memory.
    """

    chain: FittedChain
    weights: np.ndarray
    periods: np.ndarray | None

    @classmethod
    def infer(cls, chain: FittedChain, matrix: Any) -> "_Mixtures":
        model, share = chain.model, chain.background_share
        proportions = np.asarray(model.transform(matrix), dtype=np.float64)
        weights = np.column_stack([(1 - share) * proportions, np.full(len(proportions), share)])
        return cls(
            chain, weights, model.timeline_.locate(matrix.times) if hasattr(model, "timeline_") else None
        )

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        chain, model = self.chain, self.chain.model
        if self.periods is None:
            yield np.arange(len(self.weights)), self.weights, np.vstack([chain.components, chain.background])
            return
        labels = model.timeline_.labels
        for period in np.unique(self.periods):
            rows, time = np.flatnonzero(self.periods == period), labels[period]
            yield (
                rows,
                self.weights[rows],
                np.vstack([model.components_at(time), model.background_at(time)], dtype=float),
            )


def _sum_of_logs(cells: sparse.coo_matrix, weights: np.ndarray, ratios: np.ndarray) -> float:
    """The sum of ``count * log(weights[row] @ ratios[column])``, without the dense product."""
    total = 0.0
    for start in range(0, cells.nnz, _CELLS_AT_ONCE):
        part = slice(start, start + _CELLS_AT_ONCE)
        values = np.einsum("ck,ck->c", weights[cells.row[part]], ratios[cells.col[part]])
        total += cells.data[part] @ np.log(np.maximum(values, np.finfo(np.float32).tiny))
    return total


def _column_sums(matrix: Any) -> NDArray[np.float64]:
    return np.asarray(matrix.sum(axis=0), dtype=np.float64).ravel()
