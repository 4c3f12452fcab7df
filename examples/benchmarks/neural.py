"""Time an epoch of the published ETM and D-ETM beside TopMost's, with the same data and network sizes.

    pip install --no-deps topmost
    python examples/benchmarks/neural.py etm [corpus.jsonl.gz] [--topics 50] [--batch-size 1000]
    python examples/benchmarks/neural.py detm [corpus.jsonl.gz] [--topics 20] [--period 10Y]

The corpus is JSON lines with a "text" field, and for D-ETM a "date"; the default is the State of the Union
addresses. Both sides have 800 hidden units and the same 300-dimensional vectors, which ETM freezes and
D-ETM learns. Our epoch includes its validation; TopMost's is its training steps alone, on batches that
were made dense beforehand. --steps times only that many of them, and scales up.
"""

import argparse
import importlib.util
import runpy
from pathlib import Path

import numpy as np
import torch
from common import read_corpus, timed

from sktopic import ETM, DynamicETM, EntityAwareVectorizer
from sktopic.text import Timeline

HELD_OUT = 0.05
EPOCHS = 3


def topmost_class(path):
    # Importing the package would need its transformer dependencies, which these two models do not use.
    folder = Path(importlib.util.find_spec("topmost").origin).parent
    return runpy.run_path(folder / "models" / f"{path}.py")[Path(path).name]


def our_epoch(model, counts):
    """The time that further epochs add to a fit."""
    seconds = [timed(model.set_params(max_iter=n).fit, counts)[1] for n in (1, 1, 1 + EPOCHS)]
    return (seconds[2] - seconds[1]) / EPOCHS


def their_epoch(model, counts, periods, batch_size, n_steps):
    """The steps of TopMost's trainers, after one to warm up."""
    optimizer = torch.optim.Adam(model.parameters(), lr=0.002)
    order = np.random.default_rng(0).permutation(counts.shape[0])[: round(counts.shape[0] * (1 - HELD_OUT))]
    batches = np.array_split(order, -(-len(order) // batch_size))

    def step(inputs):
        optimizer.zero_grad()
        model(*map(torch.from_numpy, inputs))["loss"].backward()
        optimizer.step()

    seconds = []
    for rows in [batches[0], *batches[:n_steps]]:
        inputs = [counts[rows].toarray().astype(np.float32), *([] if periods is None else [periods[rows]])]
        seconds.append(timed(step, inputs)[1])
    return np.mean(seconds[1:]) * len(batches)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", choices=["etm", "detm"])
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("--topics", type=int, default=50)
    parser.add_argument("--batch-size", type=int, default=1000)
    parser.add_argument("--period", default="10Y")
    parser.add_argument("--steps", type=int)
    arguments = parser.parse_args()

    frame = read_corpus(arguments.corpus)
    counts = EntityAwareVectorizer(min_df=10, keep_order=False).fit_transform(frame)
    counts = counts[counts.getnnz(axis=1) > 0]
    (n_documents, n_terms), n_topics = counts.shape, arguments.topics
    # What the vectors hold makes no difference to the time.
    vectors = np.random.default_rng(0).normal(0, 0.2, (n_terms, 300)).astype(np.float32)
    settings = {
        "preset": "published",
        "embeddings": vectors,
        "validation_fraction": HELD_OUT,
        "device": "cpu",
    }
    settings |= {"batch_size": arguments.batch_size, "random_state": 0}

    if arguments.model == "etm":
        ours, periods = ETM(n_topics, **settings), None
        theirs = topmost_class("basic/ETM")(n_terms, num_topics=n_topics, pretrained_WE=vectors)
    else:
        ours = DynamicETM(n_topics, period=arguments.period, train_embeddings=True, **settings)
        periods = Timeline.fit(counts.times, arguments.period).locate(counts.times)
        means = np.vstack([counts[periods == period].mean(axis=0) for period in range(periods.max() + 1)])
        means = torch.tensor(means, dtype=torch.float32)
        theirs = topmost_class("dynamic/DETM")(n_terms, len(means), n_documents, means, num_topics=n_topics)

    our_time = our_epoch(ours, counts)
    their_time = their_epoch(theirs, counts, periods, arguments.batch_size, arguments.steps)
    print(f"{n_documents:,} documents, {n_terms:,} terms, {torch.get_num_threads()} threads")
    print(
        f"an epoch: sktopic {our_time:.2f} s, TopMost {their_time:.1f} s, {their_time / our_time:.1f} times"
    )


if __name__ == "__main__":
    main()
