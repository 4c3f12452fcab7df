"""Time and peak memory of fits on large generated corpora, each in a process of its own.

    python examples/benchmarks/scale.py static --documents 100000 1000000
    python examples/benchmarks/scale.py dynamic
    python examples/benchmarks/scale.py sparse

Peak memory is the whole process's, with Python, torch and the matrix itself.
"""

import argparse
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from common import peak_bytes, timed

CASES = {
    "static": {"n_documents": 1_000_000, "length": 100, "n_terms": 100_000, "n_topics": 100, "n_periods": 0},
    "dynamic": {"n_documents": 200_000, "length": 15, "n_terms": 50_000, "n_topics": 50, "n_periods": 365},
    "sparse": {"n_documents": 200_000, "length": 10, "n_terms": 30_000, "n_topics": 10, "n_periods": 0},
}


def periods_of(n_documents, n_periods):
    return np.random.default_rng(1).integers(max(n_periods, 1), size=n_documents)


def generate(path, n_documents, length, n_terms, n_topics, n_periods):
    """Each document mixes three topics and common words. A topic is Zipf's law on its own order of the terms.

    With periods, each topic's terms move up its order as time passes.
    """
    rng = np.random.default_rng(0)
    orders = np.array([rng.permutation(n_terms) for _ in range(n_topics + 1)], dtype=np.int32)
    zipf = np.cumsum(1 / np.arange(5, n_terms + 5) ** 1.1)
    parts = []
    for periods in np.array_split(periods_of(n_documents, n_periods), max(1, n_documents // 20_000)):
        sources = np.c_[rng.integers(n_topics, size=(len(periods), 3)), np.full(len(periods), n_topics)]
        picks = rng.choice(4, size=(len(periods), length), p=[0.4, 0.2, 0.1, 0.3])
        ranks = zipf.searchsorted(rng.random(picks.shape) * zipf[-1]) + periods[:, None] // 30
        columns = orders[np.take_along_axis(sources, picks, axis=1), ranks % n_terms].ravel()
        cells = np.ones(columns.size, np.int32), columns, np.arange(0, columns.size + 1, length)
        parts.append(sp.csr_matrix(cells, shape=(len(periods), n_terms)))
        parts[-1].sum_duplicates()
    sp.save_npz(path, sp.vstack(parts), compressed=False)


def measure(path, n_topics, n_periods):
    from sktopic import ETM, DynamicETM

    warnings.simplefilter("ignore")
    X = sp.load_npz(path)
    model, dates = ETM(n_topics, random_state=0), {}
    if n_periods:
        model = DynamicETM(n_topics, period=1, random_state=0)
        dates = {"timestamps": periods_of(X.shape[0], n_periods)}
    _, fitting = timed(model.fit, X, **dates)
    perplexity, scoring = timed(model.perplexity, X, **dates)
    return (
        f"{X.shape[0]:,} documents, {X.nnz:,} cells: fit {fitting:.1f} s ({model.n_iter_} passes), "
        f"perplexity {perplexity:,.0f} in {scoring:.1f} s, peak {peak_bytes() / 1e9:.2f} GB"
    )


def in_new_process(function, *arguments, **options):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--documents", type=int, nargs="+")
    arguments = parser.parse_args()
    case = CASES[arguments.case]
    for n_documents in arguments.documents or [case["n_documents"]]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "counts.npz"
            in_new_process(generate, path, **(case | {"n_documents": n_documents}))
            print(in_new_process(measure, path, case["n_topics"], case["n_periods"]), flush=True)
