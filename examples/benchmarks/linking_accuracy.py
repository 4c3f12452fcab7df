"""Score end-to-end entity linking on labelled documents.

    python examples/benchmarks/linking_accuracy.py aida.jsonl.gz --split testb --redirects renamed.tsv.gz

Each line of the file is {"text", "split", "mentions": [{"start", "end", "entity"}]}, where "entity" is a
Wikipedia title, or null for a name without an article. A link is right when its span and title match.
Links that touch a name without an article are left out.
"""

import argparse
import json
from collections import Counter

import numpy as np
from smart_open import open as open_any

from sktopic import EntityLinker, KnowledgeBase


def read(path, split=None):
    with open_any(path, encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if split in (None, row.get("split"))]


def read_redirects(path):
    """Return a function from a title to the one that its article has now."""
    if not path:
        return str
    with open_any(path, encoding="utf-8") as lines:
        renamed = dict(line.rstrip("\n").split("\t") for line in lines)
    return lambda title: renamed.get(title, title)


def judge(rows, documents, canonical=str):
    """For each link: its score, whether its span is labelled, and whether it is right."""
    for row, document in zip(rows, documents, strict=True):
        gold = {(mention["start"], mention["end"]): mention["entity"] for mention in row["mentions"]}
        unknown = [span for span, title in gold.items() if title is None]
        for start, end, entity, confidence in document.mentions:
            if entity and not any(start < b and a < end for a, b in unknown):
                labelled = (start, end) in gold
                yield confidence, labelled, labelled and canonical(entity) == canonical(gold[start, end])


def score(rows, documents, canonical=str):
    _, labelled, right = np.array(list(judge(rows, documents, canonical))).reshape(-1, 3).T
    wanted = sum(mention["entity"] is not None for row in rows for mention in row["mentions"])
    return {
        "precision": right.sum() / max(len(right), 1),
        "recall": right.sum() / wanted,
        "f1": 2 * right.sum() / (len(right) + wanted),
        "right given span": right.sum() / max(labelled.sum(), 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--split")
    parser.add_argument("--knowledge-base", default="starter")
    parser.add_argument("--threshold", type=float, default=EntityLinker().threshold)
    parser.add_argument("--redirects", help="lines of 'old title<TAB>new title', for articles since renamed")
    arguments = parser.parse_args()

    rows, canonical = read(arguments.file, arguments.split), read_redirects(arguments.redirects)
    linker = EntityLinker(KnowledgeBase.load(arguments.knowledge_base), threshold=arguments.threshold)
    documents = linker.fit_transform([row["text"] for row in rows])
    print(", ".join(f"{name} {value:.3f}" for name, value in score(rows, documents, canonical).items()))
    made, right = Counter(), Counter()
    for confidence, _, is_right in judge(rows, documents, canonical):
        band = min(int(confidence * 5), 4) / 5
        made[band] += 1
        right[band] += is_right
    for band in sorted(made):
        print(f"scores from {band:.1f}: {made[band]:,} links, {right[band] / made[band]:.2f} right")


if __name__ == "__main__":
    main()
