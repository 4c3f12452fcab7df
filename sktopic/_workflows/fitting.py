"""Choose a topic count and fit a pipeline, in memory or in batches."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from tqdm import tqdm

import sktopic
from sktopic.inspection import Analysis, analyze
from sktopic.linking import EntityLinker
from sktopic.metrics import fewest_topics, grid_edge_notice
from sktopic.storage import CorpusFile
from sktopic.text import Document, EntityAwareVectorizer, parse_times

N_FOLDS = 5
# When a corpus is read in batches, the search and the report use so many of its documents.
SAMPLE_SIZE = 20_000


@dataclass(frozen=True)
class Outcome:
    """A fitted pipeline, its reading of the documents, and how its topic count was chosen."""

    pipeline: Pipeline
    analysis: Analysis
    search: GridSearchCV | None

    @property
    def candidates(self) -> list[tuple[int, float, float]]:
        """Each topic count that was tried, with its held-out perplexity and the standard error of that."""
        if self.search is None:
            return []
        results = self.search.cv_results_
        errors = results["std_test_score"] / np.sqrt(self.search.n_splits_ - 1)
        return list(
            zip(self.search.param_grid["n_components"], -results["mean_test_score"], errors, strict=True)
        )

    @property
    def notice(self) -> str | None:
        return None if self.search is None else grid_edge_notice(self.search)


def say(message: str) -> None:
    """Report progress, on standard error."""
    tqdm.write(message, file=sys.stderr)


def build_pipeline(model: Any, knowledge_base: str | None, **vectorizer_options: Any) -> Pipeline:
    """The command's pipeline. Without a knowledge base nothing is linked."""
    linker = [] if knowledge_base is None else [EntityLinker(knowledge_base)]
    return make_pipeline(*linker, EntityAwareVectorizer(**vectorizer_options), model)


def search_and_fit(pipeline: Pipeline, documents: list[Document], counts: Sequence[int] | None) -> Outcome:
    """Choose among the topic counts, and fit the pipeline on all the documents."""
    *linkers, vectorizer, model = pipeline
    # Linking and counting do not depend on the topic count, so they happen once, not in every fold.
    for linker in linkers:
        say(f"Linking names in {len(documents):,} documents")
        documents = linker.fit_transform(documents)
    # Blank rows get results too, but must not change the folds or the frequency limits.
    matrix = vectorizer.fit_transform([document for document in documents if document.text])
    say(f"Counted {matrix.sum():,} tokens of {matrix.shape[1]:,} terms")
    if isinstance(model, sktopic.DynamicETM):
        # One fold's dates may not show whether the day or the month comes first.
        matrix.times = _times(documents)[[bool(document.text) for document in documents]]

    counts = sorted(set(counts or _default_counts(matrix.shape[0])))
    search = _search(model, matrix, counts) if len(counts) > 1 else None
    count = counts[0 if search is None else fewest_topics(search.cv_results_)]
    say(f"Fitting {count} topics")
    model.set_params(n_components=count).fit(matrix)
    return Outcome(pipeline, analyze(pipeline[-2:], documents), search)


def _default_counts(n_documents: int) -> list[int]:
    if n_documents < 200:
        return [2, 4, 8]
    return [5, 10, 20] if n_documents < 2000 else [10, 20, 40]


def _times(documents: list[Document]) -> np.ndarray:
    if all(document.time is None for document in documents):
        raise ValueError("Topics over time need each document's time. Name its column with --time.")
    return parse_times([document.time for document in documents])


def _search(model: Any, matrix: Any, counts: list[int]) -> GridSearchCV:
    if matrix.shape[0] < 2 * N_FOLDS:
        raise ValueError(
            f"{matrix.shape[0]} documents are too few to compare topic counts. Give one, as in --topics 2."
        )
    say(f"Trying {', '.join(map(str, counts))} topics on {N_FOLDS} shuffled folds")
    with tqdm(total=N_FOLDS * len(counts), unit="fit", leave=False, disable=None) as bar:

        def score(candidate: Any, X: Any, y: Any = None) -> float:
            bar.update()
            return candidate.score(X)

        folds = KFold(N_FOLDS, shuffle=True, random_state=model.random_state)
        search = GridSearchCV(
            model, {"n_components": counts}, scoring=score, cv=folds, refit=False, error_score="raise"
        )
        # Warnings about a candidate that loses would mislead; the winner's come with its final fit.
        with warnings.catch_warnings(action="ignore"):
            search.fit(matrix)
    search.best_index_ = fewest_topics(search.cv_results_)
    return search


def search_and_fit_in_batches(
    pipeline: Pipeline, corpus: CorpusFile, counts: Sequence[int] | None
) -> Outcome:
    """Choose among the topic counts on a sample, and fit the pipeline on the whole file."""
    sample = _sample(corpus, pipeline[-1].random_state)
    search = None
    if counts is None or len(set(counts)) > 1:
        trial = search_and_fit(clone(pipeline), sample, counts)
        search, counts = trial.search, [trial.pipeline[-1].n_components]
    say(f"Fitting {counts[0]} topics on the whole file, in batches")
    pipeline[-1].set_params(n_components=counts[0])
    pipeline = sktopic.fit_batches(pipeline, corpus)
    return Outcome(pipeline, analyze(pipeline, sample), search)


def _sample(corpus: CorpusFile, seed: int) -> list[Document]:
    """Documents drawn evenly from the whole file, in its order."""
    rng = np.random.default_rng(seed)
    kept: list[Document] = []
    keys = np.empty(0)
    for batch in corpus:
        kept, keys = kept + batch, np.append(keys, rng.random(len(batch)))
        lowest = np.sort(np.argsort(keys)[:SAMPLE_SIZE])
        kept, keys = [kept[row] for row in lowest], keys[lowest]
    return kept
