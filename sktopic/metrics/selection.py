"""Scorers and a refit rule for scikit-learn's searches."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sktopic.metrics.agreement import diversity
from sktopic.metrics.cooccurrence import coherence


def coherence_scorer(estimator: Any, X: Any, y: Any = None, **options: Any) -> float:
    """Score a model or pipeline by its :func:`coherence` on the held-out documents.

    Pass the function itself as ``scoring=``. For other options, pass one such as
    ``functools.partial(coherence_scorer, measure="c_v")``.
    """
    return coherence(estimator, X, **options)


def diversity_scorer(estimator: Any, X: Any = None, y: Any = None, **options: Any) -> float:
    """Score a model or pipeline by its :func:`diversity`. The documents play no part."""
    return diversity(estimator, **options)


def quality_scorer(estimator: Any, X: Any, y: Any = None, **options: Any) -> float:
    """Score a model or pipeline by coherence times diversity. The options are :func:`coherence`'s.

    A negative coherence is divided by diversity instead, since the product would reward repeated topics.
    """
    coherent, diverse = coherence(estimator, X, **options), diversity(estimator)
    return coherent * diverse if coherent >= 0 else coherent / diverse


@dataclass(frozen=True)
class FewestTopics:
    """A ``refit=`` rule that takes the fewest topics whose score is within one standard error of the best.

    The error is that of the best candidate's mean over the folds. Among candidates with equally few
    topics, the best wins. ``fewest_topics`` is this rule, ready made for a search with one score.

    With any callable ``refit``, scikit-learn sets no ``best_score_``: read
    ``search.cv_results_["mean_test_score"][search.best_index_]``.

    Parameters
    ----------
    metric : str, default="score"
        In a search with several scorers, the name of the one that decides.
    """

    metric: str = "score"

    def __call__(self, results: Mapping[str, Any]) -> int:
        """Return the index of the chosen candidate in a search's ``cv_results_``."""
        if self.metric not in (names := metric_names(results)):
            raise ValueError(
                f"The search has the scores {names}, and none called {self.metric!r}. "
                f"Name the one that decides, as in refit=FewestTopics({names[0]!r})."
            )
        means = np.asarray(results[f"mean_test_{self.metric}"], dtype=np.float64)
        if not np.isfinite(means).any():
            raise ValueError("No candidate has a score. Search with error_score='raise' to see why.")
        best = np.nanargmax(means)
        counts = _topic_counts(results["params"])
        close = np.flatnonzero(means >= means[best] - standard_errors(results, self.metric)[best])
        return int(min(close, key=lambda candidate: (counts[candidate], -means[candidate])))


fewest_topics = FewestTopics()


def grid_edge_notice(search: Any) -> str | None:
    """Say so if a fitted search chose the most or the fewest topics that it tried, or else return None."""
    counts = _topic_counts(search.cv_results_["params"])
    chosen, tried = counts[search.best_index_], set(counts) - {np.inf}
    if len(tried) > 1 and chosen == max(tried):
        return f"{chosen} topics is at the upper edge of the grid, so more may be better: try larger counts."
    if len(tried) > 1 and chosen == min(tried) > 2:
        return (
            f"{chosen} topics is at the lower edge of the grid, so fewer may do as well: try smaller counts."
        )
    return None


def metric_names(results: Mapping[str, Any]) -> list[str]:
    """The scores in a search's ``cv_results_``."""
    return [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]


def standard_errors(results: Mapping[str, Any], metric: str = "score") -> np.ndarray:
    """Of each candidate's mean over the folds, from a search's ``cv_results_``."""
    n_folds = sum(bool(re.fullmatch(rf"split\d+_test_{re.escape(metric)}", key)) for key in results)
    # scikit-learn's deviation divides by the number of folds, not by one fewer.
    return np.asarray(results[f"std_test_{metric}"]) / np.sqrt(max(n_folds - 1, 1))


def _topic_counts(candidates: list[dict[str, Any]]) -> list[float]:
    """Each candidate's ``n_components``, or infinity where the search does not set it."""
    counts = []
    for parameters in candidates:
        names = [name for name in parameters if name.rpartition("__")[2] == "n_components"]
        if len(names) > 1:
            raise ValueError(f"Each of {names} could be the number of topics. Search over one at a time.")
        of_steps = [step.n_components for step in parameters.values() if hasattr(step, "perplexity")]
        counts.append(parameters[names[0]] if names else of_steps[0] if of_steps else np.inf)
    return counts
