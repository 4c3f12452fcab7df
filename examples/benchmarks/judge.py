"""One measure of quality for every library, from nothing but its topics' weights on terms."""

import numpy as np
from contenders import word_counter
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

from sktopic.metrics import coherence, diversity
from sktopic.text import ENTITY_PREFIX

# Pseudo-counts that a document spreads over the topics. Each contender gets the one that suits it best.
PRIORS = (1, 3, 10)
N_STEPS = 40


class Judge:
    """Holds the test documents. Both frames have "text" and "period" columns, and perhaps "label"."""

    def __init__(self, train, test):
        self.counter = word_counter()
        self.train = self.counter.fit_transform(train["text"])
        self.terms = self.counter.get_feature_names_out()
        counts = self.counter.transform(test["text"])
        self.everything = sparse.vstack([self.train, counts], format="csr")
        usable = counts.getnnz(axis=1) > 1
        self.test, self.counts = test[usable], counts[usable]
        self.observed = self.counts.copy()
        self.observed.data = np.random.default_rng(0).binomial(self.counts.data, 0.5)
        self.held_out = self.counts - self.observed

    def __call__(self, weights, terms):
        """Measure weights of shape (topics, terms) or (periods, topics, terms). What cannot be is None."""
        same_terms = np.array_equal(terms, self.terms)
        topics = weights.reshape(-1, len(terms)).astype(np.float64)
        if not same_terms:
            topics = topics @ self._words_of(terms)
        topics = topics / topics.sum(axis=1, keepdims=True) + 1e-12
        topics = topics.reshape(-1, weights.shape[-2], len(self.terms))
        periods = self.test["period"].to_numpy() if weights.ndim == 3 else np.zeros(len(self.test), int)

        log_likelihoods, main_topics = np.zeros(len(PRIORS)), np.zeros(len(self.test), int)
        for period in np.unique(periods):
            rows, current = periods == period, topics[period]
            held_out = self.held_out[rows]
            for i, prior in enumerate(PRIORS):
                proportions = infer(self.observed[rows], current, prior)
                log_likelihoods[i] += held_out.data @ np.log(predict(held_out, proportions, current))
            main_topics[rows] = infer(self.counts[rows], current, PRIORS[0]).argmax(axis=1)

        top_terms = self.terms[np.argsort(-topics)[..., :25]]
        labels = self.test.get("label")
        return {
            "perplexity": np.exp(-log_likelihoods.max() / self.held_out.sum()) if same_terms else None,
            "npmi": coherence(
                np.concatenate(top_terms), self.everything, terms=self.terms, window="document"
            ),
            "diversity": np.mean([diversity(lists) for lists in top_terms]),
            "nmi": None if labels is None else normalized_mutual_info_score(labels, main_topics),
        }

    def _words_of(self, terms):
        """A matrix that hands each term's weight to the judge's words in it: an entity's, to its title's."""
        titles = (term.removeprefix(ENTITY_PREFIX).partition("_(")[0] for term in terms)
        return self.counter.transform(title.replace("_", " ") for title in titles)


def predict(counts, proportions, topics):
    """The probability of each stored cell's term in its document."""
    by_cell = proportions.repeat(np.diff(counts.indptr), axis=0)
    return np.einsum("ck,ck->c", by_cell, topics.T[counts.indices])


def infer(counts, topics, prior):
    """Each document's proportions under fixed topics, by expectation-maximization."""
    topics = np.asfortranarray(topics)  # keeps each term's weights together
    proportions = np.ones((counts.shape[0], len(topics)))
    surprise = counts.astype(np.float64)
    for _ in range(N_STEPS):
        surprise.data = counts.data / predict(counts, proportions, topics)
        proportions = proportions * (surprise @ topics.T) + prior / len(topics)
    return proportions / proportions.sum(axis=1, keepdims=True)
