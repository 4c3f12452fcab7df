"""Find the topic model, and the steps that feed it, inside whatever the user fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sktopic.models.inputs import placeholder_terms


@dataclass(frozen=True)
class FittedChain:
    """A fitted topic model and the transformers in front of it, in order."""

    steps: tuple[Any, ...]
    model: Any

    @property
    def terms(self) -> NDArray[np.object_]:
        """The name of each column of ``model.components_``; ``x0``, ``x1``, ... if no step knows them."""
        if getattr(self.model, "terms_", None) is not None:
            return self.model.terms_
        names = None
        for step in self.steps:
            if hasattr(step, "get_feature_names_out"):
                names = step.get_feature_names_out(names)
        if names is None:
            return placeholder_terms(self.model.components_.shape[1])
        return np.asarray(names, dtype=object)

    @property
    def components(self) -> NDArray[np.float64]:
        """The topics, with rows that sum to 1. scikit-learn's LDA keeps expected counts instead."""
        return self.model.components_ / self.model.components_.sum(axis=1, dtype=np.float64, keepdims=True)

    @property
    def background(self) -> NDArray[np.float64]:
        """The distribution of common words, or zeros for a model without one."""
        return getattr(self.model, "background_", np.zeros(self.model.components_.shape[1]))

    @property
    def background_share(self) -> float:
        return getattr(self.model, "background_share_", 0.0)

    def vectorize(self, data: Any) -> Any:
        """Turn the pipeline's input into the model's."""
        for step in self.steps:
            data = step.transform(data)
        return data


def unwrap(estimator: Any) -> FittedChain:
    """Return the topic model of a fitted model, pipeline or search, with the steps before it."""
    steps = flatten(estimator)
    # Steps may follow the model, such as a classifier; one before it may have components_ too.
    found = [index for index, step in enumerate(steps) if hasattr(step, "perplexity")]
    if not found:
        raise TypeError(
            f"Expected a topic model, or a pipeline or search with one, not {type(estimator).__name__}."
        )
    check_is_fitted(steps[found[0]])
    return FittedChain(tuple(steps[: found[0]]), steps[found[0]])


def flatten(estimator: Any) -> list[Any]:
    """The steps of a pipeline or of a search's best pipeline, however they are nested."""
    if hasattr(estimator, "refit"):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError("This search kept no model, because refit=False. Fit it again with refit=True.")
        return flatten(estimator.best_estimator_)
    if isinstance(estimator, Pipeline):
        return [
            part for _, step in estimator.steps if step not in (None, "passthrough") for part in flatten(step)
        ]
    return [estimator]
