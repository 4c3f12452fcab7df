"""Compare sktopic with other libraries for time, peak memory and quality, in one run.

    pip install -r examples/benchmarks/requirements.txt
    python examples/benchmarks/peers.py --corpus news.jsonl.gz --topics 20
    python examples/benchmarks/peers.py etm tomotopy --topics 50
    python examples/benchmarks/peers.py --period 10Y

Each contender goes from text to counts to topics in a new process, and the ratios in brackets are to the
first. Their settings are in contenders.py, and the measures in judge.py. BERTopic downloads MiniLM (90 MB)
on its first run, which is timed: run it twice.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import active_children, get_context
from time import perf_counter

import numpy as np
from common import add_corpus_argument, peak_bytes, print_header, print_row, read_corpus, timed
from contenders import CONTENDERS, Task

# Each column's heading, its format, and whether it shows a ratio.
COLUMNS = {
    "from_counts": ("From counts, s", ",.2f", True),
    "from_text": ("From text, s", ",.2f", True),
    "imports": ("Imports, s", ".1f", False),
    "peak": ("Peak MB", ",.0f", True),
    "growth": ("MB over imports", ",.0f", False),
    "perplexity": ("Perplexity", ",.0f", True),
    "npmi": ("NPMI", ".3f", False),
    "diversity": ("Diversity", ".2f", False),
    "nmi": ("NMI", ".3f", False),
}


def split(frame, period):
    """Return the distinct texts in two shuffled parts: the corpus's own, or else four fifths and one."""
    from sktopic.text import Timeline

    frame = frame.drop_duplicates("text", keep="last")
    frame = frame.iloc[np.random.default_rng(0).permutation(len(frame))].assign(period=0)
    trains = frame["split"] == "train" if "split" in frame else np.arange(len(frame)) < len(frame) * 4 // 5
    if trains.all() or not trains.any():
        raise SystemExit("The 'split' field must mark some rows as 'train' and some not. Or leave it out.")
    if period:
        if "date" not in frame:
            raise SystemExit("--period needs a corpus with a 'date' field.")
        frame["period"] = Timeline.fit(frame["date"][trains], period).locate(frame["date"])
    return frame[trains], frame[~trains]


def run(name, task):
    """Return a contender's weights, its terms, and what they cost."""
    contender, start = CONTENDERS[name], perf_counter()
    for module in contender.modules:
        import_module(module)
    vectorizer = contender.vectorizer()
    imports, imported_bytes = perf_counter() - start, peak_bytes()

    counts, counting = timed(vectorizer.fit_transform, task.texts)
    terms = vectorizer.get_feature_names_out()
    weights, fitting = timed(contender.fit, task, counts, terms)
    costs = {
        "from_counts": None if contender.embeds_texts else fitting,
        "from_text": counting + fitting,
        "imports": imports,
        "peak": peak_bytes() / 1e6,
        "growth": (peak_bytes() - imported_bytes) / 1e6,
    }
    # This process could not end while scikit-learn's workers wait for more to do.
    for worker in active_children():
        worker.terminate()
    return weights, terms, costs


def run_apart(name, task):
    # A process that this one forked or spawned would inherit its peak memory.
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(run, name, task).result()


def cell(column, result, first):
    _, style, has_ratio = COLUMNS[column]
    if result[column] is None:
        return ""
    text = format(result[column], style)
    if not has_ratio or result is first or first[column] is None:
        return text
    ratio = result[column] / first[column]
    return f"{text} ({ratio:,.{2 if ratio < 2 else 1 if ratio < 10 else 0}f}×)"


def main():
    from judge import Judge

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("contenders", nargs="*", help=f"any of {', '.join(CONTENDERS)}")
    add_corpus_argument(parser)
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument(
        "--period", help="such as month or 10Y; the default contenders are then the dynamic ones"
    )
    parser.add_argument("--seed", type=int, default=0, help="for the models; the split stays the same")
    arguments = parser.parse_args()
    dynamic = bool(arguments.period)
    names = arguments.contenders or [name for name, c in CONTENDERS.items() if c.is_dynamic == dynamic]
    for name in names:
        if name not in CONTENDERS:
            parser.error(f"{name} is not one of {', '.join(CONTENDERS)}")
        if CONTENDERS[name].is_dynamic and not dynamic:
            parser.error(f"{name} needs --period")

    train, test = split(read_corpus(arguments.corpus), arguments.period)
    judge, periods = Judge(train, test), train["period"].to_numpy()
    task = Task(train["text"].tolist(), periods, int(periods.max()) + 1, arguments.topics, arguments.seed)
    print(
        f"{len(train):,} training documents, {judge.train.sum():,} tokens, {len(judge.terms):,} terms, "
        f"{len(judge.test):,} test documents, {task.n_topics} topics, {task.n_periods} period(s)\n"
    )
    print_header("Contender", *(heading for heading, _, _ in COLUMNS.values()))
    results = []
    for name in names:
        weights, terms, costs = run_apart(name, task)
        results.append(costs | judge(weights, terms))
        if CONTENDERS[name].embeds_texts:
            results[-1]["perplexity"] = None
        print_row(name, *(cell(column, results[-1], results[0]) for column in COLUMNS))


if __name__ == "__main__":
    main()
