"""Compare the ways to fit a corpus in parts with one fit, and with other libraries' online LDA.

    python examples/benchmarks/growing.py --corpus 20newsgroups.jsonl.gz --topics 50

Each sees the same shuffled batches of 1,000 documents once, except `fit` and Dask, which converge.
Times are the median of three runs.
"""

import argparse
import warnings

import numpy as np
from common import add_corpus_argument, print_header, print_row, read_corpus, timed
from distributed import Client, LocalCluster
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from judge import Judge
from peers import split
from sklearn.base import clone
from sklearn.decomposition import LatentDirichletAllocation

from sktopic import ELDA, ETM

BATCH_SIZE = 1000


def one_pass(model, batches):
    for batch in batches:
        model.partial_fit(batch)
    return model


def with_background(model):
    return np.vstack([model.components_, model.background_])


def main(corpus, n_topics):
    judge = Judge(*split(read_corpus(corpus), None))
    X = judge.train
    batches = [X[start : start + BATCH_SIZE] for start in range(0, X.shape[0], BATCH_SIZE)]
    bags = list(Sparse2Corpus(X, documents_columns=False))

    def report(name, fit):
        topics, seconds = zip(*(timed(fit) for _ in range(3)), strict=True)
        print_row(name, f"{np.median(seconds):.2f}", f"{judge(topics[0], judge.terms)['perplexity']:,.0f}")

    print_header("Method", "Seconds", "Perplexity")
    # Our background counts as one of the topics, so that every contender has as many distributions.
    ours = {"n_components": n_topics - 1, "random_state": 0}
    report("ETM, `fit`", lambda: with_background(ETM(**ours).fit(X)))
    report("ETM, `partial_fit`", lambda: with_background(one_pass(ETM(**ours), batches)))
    report("ELDA, `partial_fit`", lambda: with_background(one_pass(ELDA(**ours), batches)))
    online = LatentDirichletAllocation(n_topics, total_samples=X.shape[0], random_state=0)
    report("scikit-learn, `partial_fit`", lambda: one_pass(clone(online), batches).components_)
    options = {"chunksize": BATCH_SIZE, "eval_every": None, "random_state": 0}
    report("gensim", lambda: LdaModel(bags, n_topics, dict(enumerate(judge.terms)), **options).get_topics())

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        parts = client.scatter([X[: X.shape[0] // 2], X[X.shape[0] // 2 :]])
        ETM(2, tol=1).fit(parts)  # The workers import torch off the clock.
        report("ETM, `fit` on two Dask workers", lambda: with_background(ETM(**ours).fit(parts)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_corpus_argument(parser)
    parser.add_argument("--topics", type=int, default=20)
    arguments = parser.parse_args()
    main(arguments.corpus, arguments.topics)
