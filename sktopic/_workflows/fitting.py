"""Choose a topic count and fit a pipeline, in memory or in batches."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from tqdm import tqdm

import sktopic
from sktopic._workflows.streams import say
from sktopic.inspection import Analysis, analyze
from sktopic.linking import EntityLinker
from sktopic.metrics import fewest_topics, grid_edge_notice
from sktopic.metrics.selection import standard_errors
from sktopic.storage import CorpusFile
from sktopic.text import ENTITY_PREFIX, Document, EntityAwareVectorizer, parse_times

N_FOLDS = 5
# When a corpus is read in batches, the search and the report use so many of its documents.
SAMPLE_SIZE = 20_000
_LANGUAGE_SAMPLE = 1000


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
        errors = standard_errors(results)
        return list(
            zip(self.search.param_grid["n_components"], -results["mean_test_score"], errors, strict=True)
        )

    @property
    def notice(self) -> str | None:
        return None if self.search is None else grid_edge_notice(self.search)


@dataclass(frozen=True)
class Recipe:
    """The user's choices for a pipeline. Without a knowledge base it takes the starter, if that suits."""

    model: Any
    link: bool = True
    knowledge_base: str | None = None
    more_stop_words: Sequence[str] = ()
    vectorizer_options: dict[str, Any] = field(default_factory=dict)

    def pipeline_for(self, documents: list[Document]) -> Pipeline:
        """The unfitted pipeline, suited to the documents' language."""
        if isinstance(self.model, sktopic.DynamicETM) and all(doc.time is None for doc in documents):
            raise ValueError("Topics over time need each document's time. Name its column with --time.")
        vectorizer = EntityAwareVectorizer(**self.vectorizer_options)
        texts = [document.text for document in documents if document.text]
        if not texts:
            raise ValueError("Every row's text is empty. Name another column with --text.")
        probe = clone(vectorizer).set_params(min_df=1, max_df=1.0)
        probe.fit(texts[:: len(texts) // _LANGUAGE_SAMPLE + 1])
        if self.more_stop_words:
            terms = ["_".join(name.split()) for name in self.more_stop_words]
            entities = [ENTITY_PREFIX + term for term in terms]
            vectorizer.set_params(stop_words=sorted({*probe.stop_words_, *terms, *entities}))

        link = self.link
        # English names would be found in other languages' ordinary words: "mit" is no university.
        if link and self.knowledge_base is None and probe.languages_ and "en" not in probe.languages_:
            link = False
            say(
                f"Not linking: the text is in {', '.join(probe.languages_)}, and the starter knowledge base "
                f"in English. Get one with `sktopic kb fetch {probe.languages_[0]}`, and pass it as --kb."
            )
        linkers = [EntityLinker(self.knowledge_base or "starter")] if link else []
        return make_pipeline(*linkers, vectorizer, self.model)


def search_and_fit(pipeline: Pipeline, documents: list[Document], counts: Sequence[int] | None) -> Outcome:
    """Choose among the topic counts, and fit the pipeline on all the documents."""
    *linkers, vectorizer, model = pipeline
    if isinstance(model, sktopic.DynamicETM):
        # One fold's dates may not show whether the day or the month comes first.
        times = parse_times([document.time for document in documents])
        documents = [replace(document, time=time) for document, time in zip(documents, times, strict=True)]
    # Linking and counting do not depend on the topic count, so they happen once, not in every fold.
    for linker in linkers:
        say(f"Linking names in {len(documents):,} documents")
        documents = linker.fit_transform(documents)
    # Blank rows get results too, but must not change the folds or the frequency limits.
    matrix = vectorizer.fit_transform([document for document in documents if document.text])
    say(f"Counted {matrix.sum():,} tokens of {matrix.shape[1]:,} terms")

    counts = sorted(set(counts or _default_counts(matrix.shape[0])))
    if counts[-1] > matrix.shape[0]:
        raise ValueError(
            f"{matrix.shape[0]:,} documents cannot support {counts[-1]:,} topics. Ask for fewer."
        )
    search = _search(model, matrix, counts) if len(counts) > 1 else None
    count = counts[0 if search is None else fewest_topics(search.cv_results_)]
    say(f"Fitting {count} topics")
    model.set_params(n_components=count).fit(matrix)
    return Outcome(pipeline, analyze(pipeline[-2:], documents), search)


def _default_counts(n_documents: int) -> list[int]:
    if n_documents < 200:
        return [2, 4, 8]
    return [5, 10, 20] if n_documents < 2000 else [10, 20, 40]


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
    pipeline: Pipeline, corpus: CorpusFile, sample: list[Document], counts: Sequence[int] | None
) -> Outcome:
    """Choose among the topic counts on a sample, and fit the pipeline on the whole file."""
    search = None
    if counts is None or len(set(counts)) > 1:
        trial = search_and_fit(clone(pipeline), sample, counts)
        search, counts = trial.search, [trial.pipeline[-1].n_components]
    say(f"Fitting {counts[0]} topics on the whole file, in batches")
    pipeline[-1].set_params(n_components=counts[0])
    pipeline = sktopic.fit_batches(pipeline, corpus)
    return Outcome(pipeline, analyze(pipeline, sample), search)


def draw_sample(corpus: CorpusFile, seed: int) -> pd.DataFrame:
    """Rows drawn evenly from the whole file, in its order."""
    rng = np.random.default_rng(seed)
    kept, keys = None, np.empty(0)
    for table in corpus.tables():
        keys = np.append(keys, rng.random(len(table)))
        lowest = np.sort(np.argsort(keys)[:SAMPLE_SIZE])
        kept, keys = pd.concat([kept, table]).iloc[lowest], keys[lowest]
    return kept
