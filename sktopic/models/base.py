"""What the three models share: validation, names, fitted attributes, prediction and merging."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from sktopic._core.corpus import Block, Census
from sktopic._core.em import Fit, Settings, Solver, fit_topics
from sktopic._core.merging import merged, similar_groups
from sktopic._core.mixture import Mixture
from sktopic._core.online import PASSES_PER_BATCH, resume
from sktopic._core.proportions import Prior
from sktopic._core.tensors import as_tensor, choose_device, to_device, to_numpy
from sktopic.embeddings import fill_in
from sktopic.models.cluster import OnDask, is_on_dask
from sktopic.models.inputs import Description, check_same_terms, placeholder_terms
from sktopic.models.parameters import auto_or_number, check_choice
from sktopic.models.partitions import InMemory, Partitions
from sktopic.models.steering import membership, merged_seeds, seed_columns
from sktopic.models.training import Training, all_or_nothing, progress, warn_of_faults
from sktopic.models.vectors import find_vectors
from sktopic.text import ENTITY_PREFIX, TermMatrix, Timeline
from sktopic.text.ranking import highest

Kind = Literal["all", "words", "entities"]
Floats = NDArray[np.float64]


class BaseTopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The members that `ETM`, `DynamicETM` and `ELDA` share.

    Parameters
    ----------
    n_components : int, default=10
        The number of topics, not counting the background.
    embeddings : optional
        Term vectors. None learns them from the counts; ``"cbow"`` and ``"skipgram"`` train word2vec on
        the token order. A `KnowledgeBase` or its name, a vector file, gensim's ``KeyedVectors`` and a
        ``Wikipedia2Vec`` object are matched by term. An array needs one row per column of X.
    background : "auto" or float, default="auto"
        The share of tokens left to one distribution of common words; 0 turns it off.
    seed_terms : list of lists of str, optional
        Topic k grows from list k. The remaining topics are free.
    max_iter : int, default=100
        The most passes over the corpus.
    tol : float, default=0.002
        Fitting stops when a pass lowers the perplexity by less than this fraction.
    device : str, default="auto"
        ``"cpu"``, ``"cuda"`` or ``"cuda:N"``. ``"auto"`` takes CUDA if there is one.
    random_state : int, RandomState or None, default=None
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Each topic's distribution of terms.
    background_ : ndarray of shape (n_features,)
        The distribution of common words.
    background_share_ : float
    topic_shares_ : ndarray of shape (n_components,)
        Each topic's share of the training tokens outside the background.
    terms_ : ndarray of shape (n_features,) or None
        The columns' names, if X had any.
    term_counts_ : ndarray of shape (n_features,)
        Each term's total in the training data.
    term_embeddings_ : ndarray of shape (n_features, n_dimensions)
    n_filled_embeddings_ : int
        How many terms had no vector in ``embeddings``, and were given one from the corpus.
    n_iter_ : int
    history_ : list of dict
        One entry for each pass, with its training ``"perplexity"``.
    """

    _prior_type: type[Prior]
    _fit_state: Fit

    def __init__(
        self,
        n_components: int,
        *,
        embeddings: Any,
        background: float | str,
        seed_terms: Sequence[Sequence[str | int]] | None,
        max_iter: int,
        tol: float,
        device: str,
        random_state: Any,
        verbose: bool,
    ) -> None:
        self.n_components = n_components
        self.embeddings = embeddings
        self.background = background
        self.seed_terms = seed_terms
        self.max_iter = max_iter
        self.tol = tol
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the topics.

        Parameters
        ----------
        X : TermMatrix or non-negative matrix of shape (n_documents, n_features)
            Or its rows in parts on a Dask cluster: a list of futures or delayed matrices, or a Dask array.
        y : ignored
        """
        return self._learn(X, partial=False)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Update the topics with more documents, in memory that does not grow. Topics keep their numbers."""
        return self._learn(X, partial=True)

    def transform(self, X: Any) -> Floats:
        """Return each document's topic proportions, of shape (n_documents, n_components).

        Rows sum to 1 and do not depend on each other. An empty document gets the prior.
        """
        proportions = self._proportions(X)
        # scikit-learn builds the frame, but takes the index only from pandas objects.
        wanted = (
            getattr(self, "_sklearn_output_config", {}).get("transform") or get_config()["transform_output"]
        )
        if wanted == "pandas" and isinstance(X, TermMatrix):
            return pd.DataFrame(proportions, index=X.row_index())
        return proportions

    def perplexity(self, X: Any) -> float:
        """Return the perplexity of half of each document's tokens, predicted from the other half.

        Lower is better. It can compare only models that have the same terms.
        """
        mixture, blocks = self._for_prediction(X)
        log_likelihood, n_tokens = np.sum([mixture.complete(block) for block in blocks], axis=0)
        if n_tokens == 0:
            raise ValueError("X has no tokens to predict: none of its documents holds a term of the model.")
        return math.exp(-log_likelihood / n_tokens)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the `perplexity`, so that a search finds the lowest."""
        return -self.perplexity(X)

    def top_terms(self, n: int = 10, kind: Kind = "all") -> list[list[str]]:
        """Return each topic's ``n`` likeliest terms: of ``"all"``, or only ``"words"`` or ``"entities"``.

        After a plain matrix, the terms are called ``x0``, ``x1``, and so on.
        """
        check_is_fitted(self)
        return self._top_terms(self.components_, n, kind)

    def merge_topics(self, groups: Sequence[Any]) -> Self:
        """Return a new model in which each group of topics, as in ``[[0, 3], [4, 5]]``, is one topic.

        A group takes the place of its lowest topic, and later topics move up to close the gaps.
        """
        fit = self._fit_on_device()
        return self._merged(fit, as_tensor(membership(groups, len(self.components_)), fit.term_counts.device))

    def reduce_topics(self, n_components: int) -> Self:
        """Return a new model with ``n_components`` topics, made by merging the most similar."""
        fit = self._fit_on_device()
        check_scalar(n_components, "n_components", Integral, min_val=1, max_val=len(self.components_))
        return self._merged(fit, similar_groups(fit, n_components))

    @property
    def term_embeddings_(self) -> NDArray[np.float32]:
        return np.asarray(self._fit_state.embedding.term_vectors)

    def _strength(self) -> float | None:
        """How many tokens the embeddings count for in a topic; None leaves it to the data."""
        raise NotImplementedError

    def _timeline(self, data: Description, learning: bool) -> Timeline | None:
        """The periods into which the documents fall, for a model that has any."""
        return None

    def _check_parameters(self) -> None:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        if not isinstance(self.tol, Real) or not self.tol >= 0:
            raise ValueError(f"tol must be a number of at least 0, not {self.tol!r}.")
        auto_or_number(self.background, "background", below=1)

    def _learn(self, X: Any, partial: bool) -> Self:
        self._check_parameters()
        fresh = not (partial and hasattr(self, "_fit_state"))
        device = choose_device(self.device)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        with all_or_nothing(self), progress(type(self).__name__, self.verbose) as report:
            if fresh:
                for name in [name for name in vars(self) if name.endswith("_") or name == "_fit_state"]:
                    delattr(self, name)
            partitions = self._partitions(X)
            data = partitions.description
            self._check_columns(X, data, reset=fresh)
            corpus = partitions.corpus(self._timeline(data, learning=True), device)
            census = corpus.total(Census.of)
            if census.n_documents == 0 and fresh:
                raise ValueError(
                    "X has no tokens: every row is empty. Check the vectorizer's min_df and stop words."
                )
            if census.n_documents == 0:
                # Empty documents teach nothing, but may have brought new periods.
                self._store(self._fit_on_device())
                return self
            solver = self._solve(Training(corpus, census, data, report, rng, fresh, partial))
            self._store(solver.fit)
            self.history_, self.n_iter_ = solver.history, len(solver.history)
        if fresh:
            warn_of_faults(solver, partial)
        return self

    def _solve(self, training: Training) -> Solver:
        return self._solve_by_em(training)

    def _solve_by_em(self, training: Training) -> Solver:
        corpus, census, settings = training.corpus, training.census, self._settings(training)
        if training.fresh:
            solver = fit_topics(corpus, census, settings, self._term_vectors(training), training.rng)
        elif self.n_components == len(self.components_):
            solver = resume(self._fit_on_device(), corpus, census, settings)
        else:
            raise ValueError(
                f"n_components is now {self.n_components}, but the model has {len(self.components_)} topics. "
                "Call fit to start again, or reduce_topics for fewer."
            )
        solver = self._final_solver(solver)
        solver.run(self.tol, PASSES_PER_BATCH if training.partial else math.inf)
        return solver

    def _final_solver(self, solver: Solver) -> Solver:
        """The solver for the last passes, given the static one."""
        return solver

    def _term_vectors(self, training: Training) -> Callable[[Tensor], Tensor] | None:
        """A function from the vectors that are learned from the corpus to those to use, if those differ."""
        self.n_filled_embeddings_ = 0
        if self.embeddings is None:
            return None
        vectors, found = find_vectors(self.embeddings, training.data, int(training.rng.integers(2**31)))
        self.n_filled_embeddings_ = int((~found).sum())

        def filled(learned: Tensor) -> Tensor:
            return as_tensor(fill_in(vectors, found, learned.numpy(force=True)), learned.device)

        return filled

    def _settings(self, training: Training) -> Settings:
        term_counts = training.census.term_counts.numpy(force=True) + getattr(self, "term_counts_", 0)
        return Settings(
            n_topics=int(self.n_components),
            prior_type=self._prior_type,
            strength=self._strength(),
            background_share=auto_or_number(self.background, "background"),
            seeds=seed_columns(self.seed_terms, self.terms_, term_counts, self.n_components),
            max_iter=self.max_iter,
            tol=self.tol,
            report=training.report,
        )

    def _store(self, fit: Fit) -> None:
        """Keep the fit, and name its parts."""
        self._fit_state = to_numpy(fit)
        self.components_, self.background_ = split_background(self._overall_topics(fit))
        if not np.isfinite(self.components_).all():
            raise FloatingPointError(
                "The fit diverged. Look in X and embeddings for values far larger than the rest."
            )
        self.background_share_ = fit.mixture.prior.background_share
        sizes = fit.statistics.counts[:, 1:].sum(0).double().numpy(force=True)
        self.topic_shares_ = sizes / sizes.sum()
        self.term_counts_ = fit.term_counts.numpy(force=True)

    def _overall_topics(self, fit: Fit) -> Tensor:
        return fit.mixture.topics

    def _read(self, X: Any) -> InMemory:
        return InMemory(X, type(self).__name__)

    def _partitions(self, X: Any) -> Partitions:
        if isinstance(X, Partitions):
            return X
        return OnDask(X, type(self).__name__) if is_on_dask(X) else self._read(X)

    def _check_columns(self, X: Any, data: Description, reset: bool) -> None:
        if reset:
            self.terms_ = data.terms
        elif not hasattr(X, "columns"):
            check_same_terms(data.terms, self.terms_)
        # Only the width and a frame's column names matter here, so a stand-in serves for everything else.
        shaped = X if hasattr(X, "columns") else np.empty((1, data.n_columns), bool)
        validate_data(self, shaped, reset=reset, skip_check_array=True)

    def _prediction_device(self) -> torch.device:
        check_is_fitted(self)
        # A model that was fitted on a GPU must still work on a machine without one.
        lost = str(self.device).startswith("cuda") and not torch.cuda.is_available()
        return choose_device("cpu" if lost else self.device)

    def _fit_on_device(self) -> Fit:
        device = self._prediction_device()
        return to_device(self._fit_state, device)

    def _read_for_prediction(self, X: Any) -> InMemory:
        check_is_fitted(self)
        rows = self._read(X)
        self._check_columns(X, rows.description, reset=False)
        return rows

    def _for_prediction(self, X: Any) -> tuple[Mixture, Iterator[Block]]:
        rows, device = self._read_for_prediction(X), self._prediction_device()
        blocks = rows.blocks(self._timeline(rows.description, learning=False), device)
        # Letting go of each block in turn frees its tensors.
        return to_device(self._fit_state.mixture, device), (blocks.pop(0) for _ in range(len(blocks)))

    def _proportions(self, X: Any) -> Floats:
        mixture, blocks = self._for_prediction(X)
        proportions = np.concatenate(
            [mixture.proportions(block).numpy(force=True) for block in blocks], dtype=np.float64
        )
        proportions /= proportions.sum(axis=1, keepdims=True)
        return proportions

    def _top_terms(self, topics: Floats, n: int, kind: Kind) -> list[list[str]]:
        check_scalar(n, "n", Integral, min_val=1)
        check_choice(kind, "kind", "all", "words", "entities")
        terms = placeholder_terms(self.n_features_in_) if self.terms_ is None else self.terms_
        if kind != "all":
            wanted = [term.startswith(ENTITY_PREFIX) == (kind == "entities") for term in terms]
            terms, topics = terms[wanted], topics[:, wanted]
        return [terms[highest(topic, n)].tolist() for topic in topics]

    def _merged(self, fit: Fit, groups: Tensor) -> Self:
        model = copy.copy(self)
        model.n_components = groups.shape[1]
        model.seed_terms = merged_seeds(self.seed_terms, groups.argmax(1).tolist())
        model._store(merged(fit, groups))
        return model

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit_state")

    def __sklearn_clone__(self) -> Self:
        # Cloning copies parameters for every fold and candidate, and vectors can take gigabytes.
        shell = copy.copy(self)
        shell.embeddings = None
        twin = BaseEstimator.__sklearn_clone__(shell)
        twin.embeddings = self.embeddings
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        return tags


def split_background(topics: Tensor) -> tuple[Floats, Floats]:
    """Turn the core's (V, K + 1) weights into (K, V) topics and the background, each summing to 1."""
    weights = topics.T.to(torch.float64, memory_format=torch.contiguous_format)
    rows = weights.div_(weights.sum(1, keepdim=True)).numpy(force=True)
    return rows[1:], rows[0]
