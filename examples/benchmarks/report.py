"""Time the report on 100,000 documents, and print its size.

Usage: python examples/benchmarks/report.py [N_TOPICS ...]
"""

import sys
import tempfile
from pathlib import Path

from common import anew, distinct_sample, read_corpus, timed
from sklearn.pipeline import make_pipeline

from sktopic import ETM, EntityAwareVectorizer, EntityLinker, tables, write_report

passages = read_corpus(None)
documents = distinct_sample(passages, 100_000)

for n_topics in map(int, sys.argv[1:] or ["20", "100"]):
    model = ETM(n_topics, random_state=0)
    pipeline = make_pipeline(EntityLinker(), EntityAwareVectorizer(), model).fit(passages)
    analysis, analyzing = anew(timed, tables.analyze, pipeline, documents)
    with tempfile.TemporaryDirectory() as folder:
        path, writing = timed(write_report, analysis, None, Path(folder, "report.html"), by="speaker")
        size = path.stat().st_size
    print(
        f"{n_topics} topics: linking, vectorizing and transforming {analyzing:.1f} s, "
        f"the report {writing:.1f} s, {size / 1e6:.2f} MB",
        flush=True,
    )
