"""Plant a topic that splits from another, and see whether DSNTM's attention finds its parent.

    python examples/benchmarks/lineage.py [--seeds 5] [--preset default]

Four topics run through six periods. From the fourth period on there is a fifth, which shares half of its
probability with the first. Each document cites five earlier ones on its topic, or on the parent if the
topic is new. The figures are the new topic's attention in the period of its birth, summed over the past.
"""

import argparse

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sktopic import DynamicETM

PARENT, CHILD, BIRTH = 0, 4, 3


def planted_lineage(seed):
    """Return the topics, counts, times and citations."""
    rng = np.random.default_rng(seed)
    topics = rng.dirichlet(np.full(300, 0.05), size=5)
    topics[CHILD] = (topics[CHILD] + topics[PARENT]) / 2
    times = np.repeat(np.arange(6), 150)
    subjects = rng.integers(np.where(times < BIRTH, 4, 5))
    counts = rng.multinomial(80, 0.9 * topics[subjects] + 0.1 * topics[:CHILD].mean(axis=0))
    sources = np.where((subjects == CHILD) & (times == BIRTH), PARENT, subjects)
    citations = sp.lil_array((len(times), len(times)))
    for row in np.flatnonzero(times):
        earlier = np.flatnonzero((subjects == sources[row]) & (times < times[row]))
        citations[row, rng.choice(earlier, 5, replace=False)] = 1
    return topics, counts, times, citations


def attention_at_birth(seed, cited, **settings):
    """Return the child's attention to its parent, to itself, and to the highest of the others."""
    topics, counts, times, citations = planted_lineage(seed)
    model = DynamicETM(5, dynamics="attention", period=1, random_state=seed, **settings)
    model.fit(counts, timestamps=times, citations=citations if cited else None)
    found = linear_sum_assignment(cdist(topics, model.components_at(times.max()), "cityblock"))[1]
    weights = model.topic_dependencies_[BIRTH, found[CHILD]].sum(axis=0)[found]
    return weights[PARENT], weights[CHILD], np.delete(weights, [PARENT, CHILD]).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--preset", choices=["default", "published"], default="default")
    arguments = parser.parse_args()
    for cited in (False, True):
        runs = np.array(
            [
                attention_at_birth(seed, cited, preset=arguments.preset, max_iter=200)
                for seed in range(arguments.seeds)
            ]
        )
        parent, own, other = runs.mean(axis=0)
        print(
            f"citations={cited}: parent {parent:.2f} ({runs[:, 0].min():.2f} to {runs[:, 0].max():.2f}), "
            f"itself {own:.2f}, highest other {other:.2f}"
        )


if __name__ == "__main__":
    main()
