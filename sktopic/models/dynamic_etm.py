"""The dynamic embedded topic model."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, Self

import pandas as pd
import torch
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from sktopic._core.drift_variances import Variances
from sktopic._core.dynamic import DriftSolver, period_gaps, with_periods
from sktopic._core.em import Fit, Solver
from sktopic._core.neural.starts import Walks
from sktopic._core.tensors import as_tensor, to_device, to_numpy
from sktopic.models.base import Floats, Kind, split_background
from sktopic.models.etm import EmbeddedTopicModel
from sktopic.models.inputs import Description, with_times
from sktopic.models.lineage import check_attention_size, merged_dependencies, read_citations, strongest
from sktopic.models.parameters import auto_or_number, check_choice
from sktopic.models.partitions import InMemory
from sktopic.text import Timeline

VARIANCES = ("topic_variance", "term_variance", "prevalence_variance")
PUBLISHED_VARIANCE = 0.005


class DynamicETM(EmbeddedTopicModel):
    """Topics whose words and prevalence change over time, after Dieng, Ruiz and Blei (2019).

    Times come with a `TermMatrix`, or as ``timestamps=`` on any method that takes X. A time outside the
    fitted periods takes the nearest one. The model takes the parameters, and has the members, of `ETM`,
    and these besides.

    Parameters
    ----------
    period : str or number, default="auto"
        ``"day"``, ``"week"``, ``"month"``, ``"quarter"``, ``"year"``, a multiple such as ``"5Y"``, or a
        width for numeric times.
    dynamics : {"random_walk", "attention"}, default="random_walk"
        With ``"attention"`` the model is DSNTM (Miyamoto et al., 2023), in which each topic draws on all
        topics of earlier periods. It needs the amortized solver.
    topic_variance : "auto" or float, default="auto"
        Of the step that each topic's embedding takes from one period to the next.
    term_variance : "auto" or float, default="auto"
        Of the step in each term's log-frequency, which all topics share. It needs ``train_embeddings``.
    prevalence_variance : "auto" or float, default="auto"
        Of the step in the mean of the proportions' logits.

    Attributes
    ----------
    periods_ : pandas.Index
        The periods that hold training documents, in order.
    prevalence_ : ndarray of shape (n_periods, n_components)
        The expected proportions of a document from each period.
    components_ : ndarray of shape (n_components, n_features)
        The average over time, with each period weighted by the topic's tokens in it.
    variances_ : dict
        The three variances that were used. With ``preset="published"``, ``"auto"`` means 0.005 for topics
        and prevalence, and terms have no steps of their own.
    topic_dependencies_ : ndarray of shape (n_periods, n_components, n_periods, n_components)
        Only with attention. ``[t, k, s, j]`` is how much topic k in period t draws on topic j in an earlier
        period s. Each ``[t, k]`` sums to 1, except in the first period, where it is all zeros.
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        period: str | float = "auto",
        dynamics: str = "random_walk",
        topic_variance: float | str = "auto",
        term_variance: float | str = "auto",
        prevalence_variance: float | str = "auto",
        embeddings: Any = None,
        train_embeddings: bool | str = "auto",
        background: float | str = "auto",
        seed_terms: Sequence[Sequence[str | int]] | None = None,
        solver: str = "auto",
        preset: str = "default",
        hidden_size: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        validation_fraction: float | str = "auto",
        n_iter_no_change: int | str | None = "auto",
        max_iter: int = 100,
        tol: float = 0.002,
        device: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            embeddings=embeddings,
            background=background,
            seed_terms=seed_terms,
            max_iter=max_iter,
            tol=tol,
            device=device,
            random_state=random_state,
            verbose=verbose,
        )
        self.period = period
        self.dynamics = dynamics
        self.topic_variance = topic_variance
        self.term_variance = term_variance
        self.prevalence_variance = prevalence_variance
        self.train_embeddings = train_embeddings
        self.solver = solver
        self.preset = preset
        self.hidden_size = hidden_size
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change

    def fit(self, X: Any, y: Any = None, timestamps: Any = None, citations: Any = None) -> Self:
        """Learn the topics and their drift.

        Parameters
        ----------
        X : TermMatrix or non-negative matrix of shape (n_documents, n_features)
        y : ignored
        timestamps : array-like of shape (n_documents,), optional
        citations : sparse matrix of shape (n_documents, n_documents), optional
            Non-zero where the row's document cites the column's, to guide the attention. Only citations
            of earlier periods count, and only from documents that make at least four of them.
        """
        X = with_times(X, timestamps)
        if citations is not None:
            if not self._has_attention():
                raise ValueError("citations guide the attention between topics. Set dynamics='attention'.")
            X = InMemory(X, type(self).__name__)
            X.description.citations = read_citations(citations, X.matrix.shape[0])
        return super().fit(X)

    @available_if(EmbeddedTopicModel._can_continue)
    def partial_fit(self, X: Any, y: Any = None, timestamps: Any = None) -> Self:
        """Update the model with more documents, which may come from new periods."""
        return super().partial_fit(with_times(X, timestamps))

    def fit_transform(self, X: Any, y: Any = None, timestamps: Any = None, citations: Any = None) -> Floats:
        """Fit, and return the documents' topic proportions."""
        X = with_times(X, timestamps)
        return self.fit(X, citations=citations).transform(X)

    def transform(self, X: Any, timestamps: Any = None) -> Floats:
        """Return each document's topic proportions, under the topics of its own period."""
        return super().transform(with_times(X, timestamps))

    def perplexity(self, X: Any, timestamps: Any = None) -> float:
        """Return the perplexity of half of each document's tokens, predicted from the other half."""
        return super().perplexity(with_times(X, timestamps))

    def score(self, X: Any, y: Any = None, timestamps: Any = None) -> float:
        """Return minus the `perplexity`."""
        return super().score(with_times(X, timestamps))

    def components_at(self, time: Any) -> Floats:
        """Return the topics of the period that holds ``time``, of shape (n_components, n_features)."""
        return self._topics_at(time)[0]

    def background_at(self, time: Any) -> Floats:
        """Return the common words of the period that holds ``time``, of shape (n_features,)."""
        return self._topics_at(time)[1]

    def top_terms(self, n: int = 10, kind: Kind = "all", *, time: Any = None) -> list[list[str]]:
        """Return each topic's ``n`` likeliest terms at ``time``, or over all periods."""
        if time is None:
            return super().top_terms(n, kind)
        return self._top_terms(self.components_at(time), n, kind)

    def strongest_dependencies(self, n: int = 10) -> pd.DataFrame:
        """Return the ``n`` strongest merges and branches: pairs of different topics, each at its peak.

        Returns
        -------
        pandas.DataFrame
            In each row ``topic`` in ``period`` draws on ``source_topic``, most of all in ``source_period``.
            ``merge_share`` is the source's share, over all earlier periods, of what the topic draws on.
            ``strength`` is that times the topic's prevalence, and orders the rows. ``branch_share`` is the
            topic's share of the strength with which all topics of its period draw on the source.
        """
        check_is_fitted(self)
        if not hasattr(self, "topic_dependencies_"):
            raise ValueError(
                "This model has no dependencies between topics. Fit it with dynamics='attention'."
            )
        return strongest(self.topic_dependencies_, self.prevalence_, self.periods_, n)

    @property
    def periods_(self) -> pd.Index:
        return self.timeline_.labels

    def _topics_at(self, time: Any) -> tuple[Floats, Floats]:
        device = self._prediction_device()
        mixture, period = self._fit_state.mixture, self.timeline_.locate([time])
        assert mixture.drift is not None
        drift, topics = to_device((mixture.drift.of_periods(period), mixture.topics), device)  # type: ignore[arg-type]
        return split_background(drift.at(topics, 0))

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice(self.dynamics, "dynamics", "random_walk", "attention")
        self._variances()
        if self.preset == "published" and self.term_variance not in ("auto", 0):
            raise ValueError("term_variance is no part of preset='published'. Leave it at 'auto'.")

    def _has_attention(self) -> bool:
        return self.dynamics == "attention"

    def _walks(self, device: torch.device) -> Walks:
        given = self._variances()
        if self.preset == "published":
            topics, prevalence = (
                PUBLISHED_VARIANCE if v is None else v for v in (given.topics, given.prevalence)
            )
            self._name_variances(Variances(topics, 0.0, prevalence))
        gaps = period_gaps(as_tensor(self.timeline_.positions, device))
        return Walks(gaps, self.variances_["topic_variance"], self.variances_["prevalence_variance"])

    def _variances(self) -> Variances:
        topics, terms, prevalence = (auto_or_number(getattr(self, name), name) for name in VARIANCES)
        return Variances(topics, terms if self._trains_embeddings() else 0.0, prevalence)

    def _timeline(self, data: Description, learning: bool) -> Timeline:
        if data.times is None:
            raise ValueError(
                "DynamicETM needs each document's time, and X has none. Give the pipeline a data frame with "
                "a date column (time= names it) or Documents with times, or pass timestamps=. "
                "A search does not hand that to score, so give it TermMatrix(X, times=...)."
            )
        if not hasattr(self, "timeline_"):
            self.timeline_: Timeline = Timeline.fit(data.times, self.period)
            if self._has_attention():
                check_attention_size(len(self.timeline_), self.n_components)
        elif learning:
            old, self.timeline_ = self.timeline_, self.timeline_.extended(data.times)
            cpu = torch.device("cpu")
            places = as_tensor(self.timeline_.locate(old.labels), cpu)
            nearest = as_tensor(old.locate(self.timeline_.labels), cpu)
            self._fit_state = to_numpy(with_periods(to_device(self._fit_state, cpu), places, nearest))
        return self.timeline_

    def _final_solver(self, solver: Solver) -> Solver:
        positions = solver.fit.mixture.topics.new_tensor(self.timeline_.positions)
        solver = DriftSolver(solver, positions, self._variances())
        self._name_variances(solver.variances)
        return solver

    def _name_variances(self, variances: Variances) -> None:
        self.variances_ = dict(zip(VARIANCES, astuple(variances), strict=True))

    def _merged(self, fit: Fit, groups: Tensor) -> Self:
        model = super()._merged(fit, groups)
        if hasattr(self, "topic_dependencies_"):
            model.topic_dependencies_ = merged_dependencies(
                self.topic_dependencies_, groups.numpy(force=True), self.prevalence_
            )
        return model

    def _store(self, fit: Fit) -> None:
        super()._store(fit)
        prevalence = fit.mixture.prior.mean.double().numpy(force=True)
        self.prevalence_ = prevalence / prevalence.sum(axis=1, keepdims=True)

    def _overall_topics(self, fit: Fit) -> Tensor:
        drift, periods = fit.mixture.drift, fit.statistics.periods
        assert drift is not None and periods is not None
        return drift.swept(fit.mixture.topics, periods.sizes + 1e-6)[1].counts
