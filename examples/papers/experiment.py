"""What both papers' scripts share: their common options, a store of finished runs, and tables."""

import argparse
import json
import sys
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import pandas as pd
from scipy import stats


def make_parser(description, out):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path(out), help="the folder for runs, tables and figures")
    parser.add_argument("--seeds", type=int, default=8, help="how many times to fit each model")
    return parser


def read_corpus(path):
    """JSON lines, plain or compressed, with a "text" field."""
    return pd.read_json(path, lines=True, dtype={"text": str})


def stored(out, key, inputs, run):
    """What `run()` returns, kept in a file so that a stopped experiment goes on where it was.

    It runs again if `key`, which names the run, or `inputs`, on which it depends, have changed.
    """
    path = out / "runs" / f"{joblib.hash(repr((key, inputs)))}.json"
    if not path.exists():
        print(*key, sep=", ", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        unfinished.write_text(json.dumps(run()), encoding="utf-8")
        unfinished.replace(path)
    return json.loads(path.read_text(encoding="utf-8"))


def interval(values, digits, sign=""):
    """The mean and the half-width of its 95% interval, by Student's t."""
    values = values.dropna()
    if values.empty:
        return ""
    mean = f"{values.mean():{sign},.{digits}f}"
    if len(values) == 1 or (not digits and values.nunique() == 1):
        return mean
    return f"{mean} ± {stats.t.ppf(0.975, len(values) - 1) * values.sem():,.{digits}f}"


def means(runs, by, digits, sign=""):
    """An interval over the seeds for each group of runs, and each measure in `digits`."""
    groups = runs.groupby(by, sort=False)
    return pd.DataFrame({name: groups[name].agg(interval, n, sign) for name, n in digits.items()})


def changes(runs, by, column, baseline, digits):
    """As `means`, of each run's difference from the run of the same seed that has `baseline` in `column`."""
    same = [name for name in [*by, "seed"] if name != column]
    is_baseline = runs[column] == baseline
    before = runs[is_baseline].set_index(same)[list(digits)]
    after = runs[~is_baseline].set_index(same)
    after[list(digits)] -= before.reindex(after.index).to_numpy()
    return means(after.reset_index(), by, digits, sign="+")


def report(out, tables):
    """Print titled frames as Markdown, and write them to results.md."""
    lines = []
    for title, table in tables.items():
        table = table.reset_index()
        rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
        lines += [f"## {title}", "", *(f"| {' | '.join(map(str, row))} |" for row in rows), ""]
    (out / "results.md").write_text("\n".join(lines), encoding="utf-8")
    print(*lines, sep="\n")


def save_figure(figure, path):
    figure.savefig(path, dpi=90)
    plt.close(figure)
