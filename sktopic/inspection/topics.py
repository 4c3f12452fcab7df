"""What a fitted model says about its topics, before any documents are read."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sktopic.models import unwrap
from sktopic.text import ENTITY_PREFIX
from sktopic.text.analysis import entity_term
from sktopic.text.ranking import highest

Labels = Mapping[int, str] | Sequence[str]

# The weight that readers of topics did best with in Sievert and Shirley's study of LDAvis.
_LABEL_RELEVANCE = 0.6
_LABEL_TERMS = 3
# Keeps the logarithms of impossible terms finite.
TINY = 1e-30


def readable(term: str) -> str:
    """A term as people write it: ``ENTITY/Soviet_Union`` is ``Soviet Union``."""
    return term.removeprefix(ENTITY_PREFIX).replace("_", " ").strip() or term


class Topics:
    """The topics of any supported model in one form. Row ``k`` of every array is topic ``k``.

    Attributes
    ----------
    components : array of shape (n_topics, n_terms)
        Rows sum to 1.
    shares : array of shape (n_topics,)
        Of the training tokens that the topics explain.
    background : array of shape (n_terms,)
        The chance that a token is each term and comes from the background.
    weights : array of shape (n_topics,)
        The chance that a token comes from each topic: `shares` less the background's part.
    frequencies : array of shape (n_terms,)
        The chance that a token is each term, whatever its source.
    """

    def __init__(self, estimator: Any, labels: Labels | None = None) -> None:
        self.chain = unwrap(estimator)
        self.model = model = self.chain.model
        self.terms = self.chain.terms
        self.is_entity = np.array([term.startswith(ENTITY_PREFIX) for term in self.terms])
        # scikit-learn's LDA keeps expected counts in components_, so its totals are the topics' sizes.
        totals = model.components_.sum(axis=1, dtype=np.float64)
        self.components = np.maximum(self.chain.components, TINY)
        self.shares = np.asarray(getattr(model, "topic_shares_", totals / totals.sum()), dtype=np.float64)
        self.background_share = self.chain.background_share
        self.background = self.background_share * self.chain.background
        self.weights = (1 - self.background_share) * self.shares
        self.frequencies = self.weights @ self.components + self.background
        self.labels = [self._label(topic) for topic in range(len(self))]
        if labels is not None:
            self.labels = self.relabelled(labels)

    def __len__(self) -> int:
        return len(self.components)

    @property
    def is_dynamic(self) -> bool:
        return hasattr(self.model, "timeline_")

    def name(self, topic: int) -> str:
        return f"{topic} · {self.labels[topic]}"

    def relabelled(self, labels: Labels) -> list[str]:
        """The labels, with those that a user gives in place of the automatic ones."""
        if not hasattr(labels, "items"):
            if isinstance(labels, str) or len(labels) != len(self):
                raise ValueError(
                    f"labels needs one name for each of the {len(self)} topics, "
                    "or a dict that names some of them, such as {0: 'Trade'}."
                )
            labels = dict(enumerate(labels))
        given = {self.select(topic)[0]: str(label) for topic, label in labels.items()}
        return [given.get(topic, label) for topic, label in enumerate(self.labels)]

    def select(self, topics: ArrayLike | None) -> list[int]:
        """Check a topic's number or a list of them. None stands for all."""
        if topics is None:
            return list(range(len(self)))
        chosen = np.atleast_1d(topics).tolist()
        if not chosen or not all(isinstance(topic, int) and 0 <= topic < len(self) for topic in chosen):
            raise ValueError(f"There is no topic {topics!r}. They are numbered from 0 to {len(self) - 1}.")
        return chosen

    def at(self, time: Any) -> NDArray:
        """The components at a time, or over all time for None."""
        if time is None:
            return self.components
        if not self.is_dynamic:
            raise ValueError(f"time= needs a DynamicETM; {type(self.model).__name__}'s topics do not change.")
        return self.model.components_at(time)

    def relevance(self, probabilities: NDArray, weight: float) -> NDArray[np.float64]:
        """``weight * log(probability) + (1 - weight) * log(lift)`` for each term."""
        if not 0 <= weight <= 1:
            raise ValueError(
                f"relevance must be from 0 (distinctive terms) to 1 (frequent ones), not {weight}."
            )
        with np.errstate(divide="ignore"):
            return np.log(probabilities, dtype=np.float64) - (1 - weight) * self._log_frequencies

    def rank(
        self, probabilities: NDArray, n: int, weight: float = 1.0, kind: str = "all"
    ) -> NDArray[np.intp]:
        """The columns of the `n` most relevant terms of a kind, given one topic's probabilities."""
        if kind not in ("all", "words", "entities"):
            raise ValueError(f"kind must be 'all', 'words' or 'entities', not {kind!r}.")
        scores = self.relevance(probabilities, weight)
        if kind != "all":
            scores[self.is_entity != (kind == "entities")] = -np.inf
        return highest(scores, n)

    def entities(self, topic: int, n: int) -> NDArray[np.intp]:
        """The likeliest of the entities that a topic uses at least as often as the other topics do."""
        probabilities = self.components[topic]
        # Without this a topic with no entities of its own would list other topics' ones.
        own = self.is_entity & (probabilities >= (1 - 1e-6) * self._topical_frequencies)
        return highest(np.where(own, probabilities, -np.inf), n)

    def term_shares(self, columns: list[int] | NDArray[np.intp]) -> NDArray[np.float64]:
        """The part of each term's uses that falls to each topic, as (n_topics, n_columns)."""
        return self.weights[:, None] * self.components[:, columns] / self.frequencies[columns]

    def column(self, term: str) -> int:
        """Find a term as the vocabulary has it, or as people write it."""
        names = self.terms.tolist()
        for spelling in (term, entity_term(term)):
            if spelling in names:
                return names.index(spelling)
        loose = {_loosely(name): name for name in reversed(names)}
        wanted = _loosely(term)
        if wanted in loose:
            return names.index(loose[wanted])
        near = [name for name in loose if wanted in name][:3] or get_close_matches(wanted, loose)
        hint = f" The nearest are {[loose[name] for name in near]}." if near else ""
        raise ValueError(f"{term!r} is not among the model's terms; very common and rare ones are cut.{hint}")

    @cached_property
    def distances(self) -> NDArray[np.float64]:
        """Hellinger distances between topics: 0 for the same terms, 1 for none in common."""
        roots = np.sqrt(self.components)
        distances = np.sqrt(np.clip(1 - roots @ roots.T, 0, None))
        np.fill_diagonal(distances, 0)
        return distances

    @cached_property
    def coordinates(self) -> NDArray[np.float64]:
        """A place in the square from -1 to 1 for each topic, near the topics that are like it."""
        from sklearn.manifold import smacof

        if len(self) < 3:
            return np.array([[0.0, 0.0]] if len(self) == 1 else [[-0.5, 0.0], [0.5, 0.0]])
        # Topics are all far apart in many dimensions, which two dimensions can only show as a ring.
        # Stretching the differences between distances keeps neighbours together.
        stretched = self.distances**4 + 1e-9 * (1 - np.eye(len(self)))
        centred = stretched - stretched.mean(axis=0)
        start = np.linalg.svd(centred)[0][:, :2]
        points = smacof(stretched, init=start, n_init=1, eps=1e-6, normalized_stress=False)[0]
        points -= (points.max(axis=0) + points.min(axis=0)) / 2
        return points / np.maximum(np.abs(points).max(axis=0), TINY)

    @cached_property
    def _log_frequencies(self) -> NDArray[np.float64]:
        return np.log(self.frequencies)

    @cached_property
    def _topical_frequencies(self) -> NDArray[np.float64]:
        return self.shares @ self.components

    def _label(self, topic: int) -> str:
        """The most relevant of a topic's ten top terms, without repeats such as "tax, taxes"."""
        probabilities = self.components[topic]
        top = highest(probabilities, 10)
        chosen: list[str] = []
        for column in top[highest(self.relevance(probabilities, _LABEL_RELEVANCE)[top], 10)]:
            name = readable(self.terms[column])
            if not any(_repeats(name.casefold(), other.casefold()) for other in chosen):
                chosen.append(name)
        return ", ".join(chosen[:_LABEL_TERMS])


def _loosely(term: str) -> str:
    return readable(term).casefold()


def _repeats(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    stem = short[: max(3, len(short) - 1)]
    inflected = short.isalpha() and len(short) >= 3 and long.startswith(stem) and len(long) - len(short) <= 3
    return inflected or short in long.split()
