"""What the benchmarks share: reading a corpus, timing a call, and printing a table."""

import resource
import sys
from time import perf_counter


def add_corpus_argument(parser):
    parser.add_argument(
        "--corpus",
        metavar="FILE",
        help="JSON lines, packed or not, with 'text' and perhaps 'date', 'label' and 'split' fields "
        "(default: the State of the Union addresses)",
    )


def read_corpus(path):
    """Return the file as a data frame, or the State of the Union addresses if there is none."""
    # A process whose memory is being measured imports this module too.
    import pandas as pd

    from sktopic.datasets import load_sotu

    return pd.read_json(path, lines=True, dtype={"text": str}) if path else load_sotu()


def distinct_sample(frame, size):
    """Draw rows, and give each text an ending of its own, since the linker does not link a text twice."""
    rows = frame.sample(size, replace=size > len(frame), random_state=0, ignore_index=True)
    return rows.assign(text=[f"{text} {number}" for number, text in enumerate(rows["text"])])


def anew(function, *args, **kwargs):
    """Call the function with a linker that remembers no text."""
    from sktopic import KnowledgeBase

    KnowledgeBase.load("starter").memo.clear()
    return function(*args, **kwargs)


def timed(function, *args, **kwargs):
    """Return the function's result, and the wall-clock seconds that it took."""
    start = perf_counter()
    return function(*args, **kwargs), perf_counter() - start


def peak_bytes():
    """The most memory that this process has held. Linux and macOS only."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def print_header(first, *others):
    print_row(first, *others)
    print("|---|" + "---:|" * len(others))


def print_row(*cells):
    """Print a row of a Markdown table at once, so that a run that is cut short loses nothing."""
    print("|", " | ".join(cells), "|", flush=True)
