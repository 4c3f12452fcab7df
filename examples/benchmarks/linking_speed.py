"""Time linking.

    python examples/benchmarks/linking_speed.py corpus [FILE]   # beside CountVectorizer, and on all cores
    python examples/benchmarks/linking_speed.py search [FILE]   # a grid search on raw and on linked text
    python examples/benchmarks/linking_speed.py sizes           # the first link, a short and a huge document
    python examples/benchmarks/linking_speed.py open            # a knowledge base of 5 million aliases
    python examples/benchmarks/linking_speed.py build DUMP      # time and memory of from_dump

FILE has one {"text": ...} on each line. Without it, the State of the Union addresses are used.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from common import anew, read_corpus, timed
from joblib import Parallel, delayed
from marisa_trie import Trie
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import sktopic
from sktopic import EntityAwareVectorizer, EntityLinker, KnowledgeBase
from sktopic.linking import store
from sktopic.linking.tables import COUNTS, SHARES, pack


def report(label, function, *args, **kwargs):
    """Print the time of a call, made with a linker that remembers no text, and return its result."""
    result, seconds = anew(timed, function, *args, **kwargs)
    print(f"{label}: {seconds:.3f} s", flush=True)
    return result


def corpus(path):
    texts = read_corpus(path)["text"].tolist()
    print(f"{len(texts):,} documents, {sum(map(len, texts)):,} characters")
    report("CountVectorizer", CountVectorizer().fit_transform, texts)
    documents = report("linking", EntityLinker().fit_transform, texts)
    report("vectorizing", EntityAwareVectorizer().fit_transform, documents)
    del documents
    for workers in ("new", "running"):
        report(f"linking with n_jobs=-1, {workers} workers", EntityLinker(n_jobs=-1).fit_transform, texts)


def search(path):
    texts = read_corpus(path)["text"].tolist()
    linked = EntityLinker().fit_transform(texts)
    steps = [EntityAwareVectorizer(), sktopic.ETM(random_state=0)]
    make_pipeline(*steps).fit(linked[:200])
    grid, folds = {"etm__n_components": [10, 20, 40]}, KFold(5, shuffle=True, random_state=0)
    report("search on linked text", GridSearchCV(make_pipeline(*steps), grid, cv=folds).fit, linked)
    report(
        "search on raw text", GridSearchCV(make_pipeline(EntityLinker(), *steps), grid, cv=folds).fit, texts
    )


def sizes(_):
    first = "import sktopic; sktopic.EntityLinker().fit_transform(['Paris is in France.'])"
    for code in ("import sklearn.base", first):
        report(f"a new process that runs {code!r}", subprocess.check_call, [sys.executable, "-c", code])
    linker = EntityLinker().fit()
    linker.transform(["Paris"])
    calls = [[f"Apple and Microsoft met {n} officials of the Soviet Union in Paris."] for n in range(1_000)]
    report("1,000 sentences, one call each", lambda: list(map(linker.transform, calls)))
    prose = "\n\n".join(read_corpus(None)["text"])
    names = ", ".join(
        ["Paris", "Soviet Union", "Georgia", "Michael Paris", "Amazon", "Steve Jobs", "Jobs", ""]
    )
    for (kind, text), size in itertools.product([("prose", prose), ("names", names)], [10**6, 10**7]):
        document = (text * (size // len(text) + 1))[:size]
        report(f"one document of {kind}, {size:,} characters", linker.transform, [document])


def memory_of_worker(knowledge_base):
    before = psutil.Process().memory_full_info().uss
    knowledge_base.tables.alias_keys.sum(), knowledge_base.tables.candidates["entity"].sum()
    time.sleep(1)  # A page counts as shared once the other worker has mapped it too.
    grown = psutil.Process().memory_full_info().uss - before
    time.sleep(1)
    return grown / 1e6


def open_large(_):
    n_aliases, n_entities, rng = 5_000_000, 2_000_000, np.random.default_rng(0)

    def table(name, n, **columns):
        return pack(name, dict.fromkeys(COUNTS[name] + SHARES[name], np.zeros(n, np.uint8)) | columns)

    starter = KnowledgeBase.load()
    tables = replace(
        starter.tables,
        alias_keys=np.append(np.uint64(0), np.sort(rng.integers(1, 2**64, n_aliases, np.uint64))),
        aliases=table("aliases", n_aliases + 1, stop=np.arange(n_aliases + 1)),
        candidates=table("candidates", n_aliases, entity=rng.integers(n_entities, size=n_aliases)),
        entities=table("entities", n_entities),
    )
    titles = Trie(f"Title_{number:x}" for number in range(n_entities))
    with tempfile.TemporaryDirectory() as folder:
        store.write(
            Path(folder), tables, store.Names(titles, *store.numbered({}), *store.numbered({})), "synthetic"
        )
        large = report(f"opening {n_aliases:,} aliases", KnowledgeBase.load, folder)
        grown = Parallel(2)(delayed(memory_of_worker)(large) for _ in range(2))
        print(f"{large.info()['bytes'] / 1e6:.0f} MB on disk; each worker's own memory grew by {grown} MB")


def build(dump):
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.2):
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            peak.append(sum(process.memory_info().rss for process in family))

    threading.Thread(target=watch, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        print(
            report("from_dump", KnowledgeBase.from_dump, dump, Path(folder) / "built", verbose=False).info()
        )
    done.set()
    print(f"peak memory of all processes: {max(peak) / 1e9:.2f} GB")


if __name__ == "__main__":
    benchmarks = {"corpus": corpus, "search": search, "sizes": sizes, "open": open_large, "build": build}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("file", nargs="?")
    arguments = parser.parse_args()
    benchmarks[arguments.benchmark](arguments.file)
