"""Time everything that a user calls, for the three models, on a small and a large corpus.

    python examples/benchmarks/interfaces.py [--corpus news.jsonl.gz] [--sizes 1000 100000]

The corpus needs dates, for DynamicETM. A size beyond it repeats its documents. Each figure is the median of
the calls that fit in 0.3 s, and so a single call for the slow ones.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from common import add_corpus_argument, anew, distinct_sample, print_header, print_row, read_corpus, timed
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import sktopic
from sktopic import ELDA, ETM, DynamicETM, EntityAwareVectorizer, EntityLinker, metrics

MODELS = {"etm": ETM, "elda": ELDA, "dynamic": DynamicETM}
N_TOPICS = 20
LEAST_SECONDS = 0.3


def measure(call):
    """Return the call's result, and its time in words."""
    times = []
    while sum(times) < LEAST_SECONDS:
        result, seconds = timed(call)
        times.append(seconds)
    seconds = median(times)
    return (
        result,
        f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms",
    )


def run_command(*arguments):
    command = [sys.executable, "-m", "sktopic", *map(str, arguments)]
    if (process := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise SystemExit(process.stderr)


def model_calls(name, steps, frame, counts, folder):
    """What to time for one model, in an order in which each call finds what it needs."""
    model = MODELS[name](N_TOPICS, random_state=0)
    pipeline = make_pipeline(*steps, model)
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(clone(model), {"n_components": [N_TOPICS // 2, N_TOPICS]}, cv=folds, refit=False)
    documents = cycle([[document] for document in sktopic.as_documents(frame[:1000])])
    rows = cycle([frame.iloc[[row]] for row in range(min(len(frame), 1000))])
    tenth, corpus, results = frame[: len(frame) // 10], folder / "corpus.csv", folder / name
    saved = folder / f"{name}.sktopic"
    options = "--model", name, "--topics", N_TOPICS, "--out", results, "--overwrite"
    return {
        "`fit`, from counts": lambda: model.fit(counts),
        "`transform`, from counts": lambda: model.transform(counts),
        "`score`, from counts": lambda: model.score(counts),
        "Search, 2 topic counts by 3 folds": lambda: search.fit(counts),
        "Pipeline `transform`, one document": lambda: anew(pipeline.transform, next(documents)),
        "Pipeline `transform`, a frame of one row": lambda: anew(pipeline.transform, next(rows)),
        "Pipeline `transform`, all": lambda: anew(pipeline.transform, frame),
        # Those who write a report have just linked the same texts, to fit.
        "`write_report`, links remembered": lambda: sktopic.write_report(pipeline, frame, folder / "a.html"),
        "`coherence`, NPMI": lambda: metrics.coherence(model, counts),
        "`coherence`, C_v": lambda: metrics.coherence(model, counts, measure="c_v"),
        "`diversity`": lambda: metrics.diversity(model),
        "`likelihood_scorer`, a tenth": lambda: anew(metrics.likelihood_scorer, pipeline, tenth),
        "`save`": lambda: sktopic.save(pipeline, saved),
        "`load`": lambda: sktopic.load(saved),
        "`sktopic fit`, the whole process": lambda: run_command("fit", corpus, *options),
    }


def time_size(frame, names, folder):
    frame.to_csv(folder / "corpus.csv", index=False)
    linker, vectorizer = EntityLinker().fit(), EntityAwareVectorizer()
    print_header(f"{len(frame):,} documents", *(MODELS[name].__name__ for name in names))

    def shared_step(label, call):
        result, time = measure(call)
        print_row(label, time, *["same"] * (len(names) - 1))
        return result

    linked = shared_step("Linking", partial(anew, linker.transform, frame))
    counts = shared_step("Vectorizer `fit_transform`", partial(vectorizer.fit_transform, linked))
    calls = [model_calls(name, (linker, vectorizer), frame, counts, folder) for name in names]
    for label in calls[0]:
        print_row(label, *(measure(of_model[label])[1] for of_model in calls))
    print(f"\n{counts.sum():,} tokens, {counts.shape[1]:,} terms\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_corpus_argument(parser)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    arguments = parser.parse_args()

    corpus = read_corpus(arguments.corpus).filter(["text", "date"])
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            time_size(distinct_sample(corpus, size), arguments.models, Path(folder))


if __name__ == "__main__":
    main()
