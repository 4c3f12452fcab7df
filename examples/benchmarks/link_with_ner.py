"""Score a BERT name finder in front of sktopic's ranker, beside the built-in finder.

    pip install transformers
    python examples/benchmarks/link_with_ner.py aida-conll.jsonl.gz --split testb --redirects redirects.tsv.gz

The files are as linking_accuracy.py describes. The model, about 400 MB, is downloaded on the
first run.
"""

import argparse
import time

from linking_accuracy import read, read_redirects, score
from transformers import pipeline

from sktopic import EntityLinker


def bert_finder():
    # The stride lets it read past BERT's 512 tokens.
    recognize = pipeline("ner", model="dslim/bert-base-NER", aggregation_strategy="first", stride=64)
    return lambda text: [(int(name["start"]), int(name["end"])) for name in recognize(text)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path")
    parser.add_argument("--split")
    parser.add_argument("--redirects")
    arguments = parser.parse_args()

    rows, canonical = read(arguments.path, arguments.split), read_redirects(arguments.redirects)
    for name, finder in (("built-in", None), ("BERT", bert_finder())):
        start = time.process_time()
        documents = EntityLinker(finder=finder).fit_transform([row["text"] for row in rows])
        print(f"{name}: {time.process_time() - start:.1f} s of CPU")
        scores = score(rows, documents, canonical)
        print(", ".join(f"{measure} {value:.3f}" for measure, value in scores.items()))


if __name__ == "__main__":
    main()
