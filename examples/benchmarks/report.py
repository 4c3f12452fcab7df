"""Time the report on 100,000 documents, and print its size.

Usage: python examples/benchmarks/report.py [N_TOPICS ...]
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

from sklearn.pipeline import make_pipeline

from sktopic import ETM, EntityAwareVectorizer, EntityLinker, tables, write_report
from sktopic.datasets import load_sotu

passages = load_sotu()
documents = passages.sample(100_000, replace=True, random_state=0, ignore_index=True)

for n_topics in map(int, sys.argv[1:] or ["20", "100"]):
    model = ETM(n_topics, random_state=0)
    pipeline = make_pipeline(EntityLinker(), EntityAwareVectorizer(), model).fit(passages)
    # The linker remembers the texts that it has seen, so each gets an ending of its own.
    fresh = documents.assign(text=[f"{text} {n_topics} {row}" for row, text in enumerate(documents["text"])])

    start = perf_counter()
    analysis = tables.analyze(pipeline, fresh)
    analyzed = perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        size = write_report(analysis, None, Path(folder, "report.html"), by="speaker").stat().st_size
    print(
        f"{n_topics} topics: linking, vectorizing and transforming {analyzed - start:.1f} s, "
        f"the report {perf_counter() - analyzed:.1f} s, {size / 1e6:.2f} MB",
        flush=True,
    )
