"""Run both papers' scripts from end to end, on small corpora with planted themes."""

import importlib
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples" / "papers")
    plt.switch_backend("agg")
    return importlib.import_module


def write(frame, path):
    frame.to_json(path, orient="records", lines=True, date_format="iso")
    return str(path)


def test_changes_are_paired_by_seed_and_have_students_interval(script):
    runs = pd.DataFrame(
        {"links": ["none"] * 3 + ["ours"] * 3, "seed": [0, 1, 2, 2, 0, 1], "x": [10.0, 20, 30, 33, 11, 22]}
    )
    table = script("experiment").changes(runs, ["links"], "links", "none", {"x": 2})
    # The differences are 1, 2 and 3, and t is 4.303 at two degrees of freedom.
    assert table["x"].to_dict() == {"ours": "+2.00 ± 2.48"}


def test_a_run_is_repeated_only_when_its_inputs_change(script, tmp_path):
    stored, results = script("experiment").stored, iter([1, 2])
    assert [stored(tmp_path, ("run",), inputs, results.__next__) for inputs in "aab"] == [1, 1, 2]


def test_elda(script, texts, tmp_path):
    corpus = write(pd.DataFrame({"text": texts[:90]}), tmp_path / "themes.jsonl.gz")
    script("elda").main([corpus, "--seeds", "1", "--out", str(tmp_path)])

    runs = pd.read_csv(tmp_path / "runs.csv", index_col="model")
    assert runs.loc[["LDA", "eLDA"], "UMass"].min() > runs.loc["random words", "UMass"] + 5
    assert runs["cosine"].between(-1, 1).all()
    assert sum(map(int, re.findall(r"\d+", runs.loc["eLDA", "documents"]))) == 90
    assert "| themes | eLDA |" in (tmp_path / "results.md").read_text(encoding="utf-8")
    assert {"themes-pca.png", "themes-lda.html", "themes-elda.html"} <= {p.name for p in tmp_path.iterdir()}


@pytest.mark.filterwarnings("ignore:.* topics are near copies")  # Ten topics, for three themes.
def test_wikification(script, texts, themes, tmp_path, monkeypatch):
    texts, rows = pd.Series(texts[:60]), np.arange(60)
    dates = np.where(rows < 30, "2025-01-15", "2025-04-15")
    news = pd.DataFrame({"text": texts + " An apple.", "date": dates, "label": themes[:60]})
    mentions = [
        [{"start": m.start(), "end": m.end(), "entity": "Canada"} for m in re.finditer("Canada", text)]
        for text in texts
    ]
    splits = np.array(["train", "train", "train", "testa", "testb"])[rows % 5]
    aida = pd.DataFrame({"text": texts, "split": splits, "mentions": mentions})
    words = sorted(set(re.findall("[a-z]+", " ".join(texts))))
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(len(words), 10)), words)
    vectors.loc["apple"], vectors.loc["ENTITY/Apple_Computer"] = np.ones(10), np.repeat([1, 0], 5)
    vectors.to_csv(tmp_path / "vectors.txt", sep=" ", header=False)

    wikification = script("wikification")
    monkeypatch.setattr(wikification, "KEYWORDS", ["apple"])
    wikification.main(
        [
            write(news, tmp_path / "news.jsonl"),
            *("--aida", write(aida, tmp_path / "aida.jsonl"), "--vectors", str(tmp_path / "vectors.txt")),
            *("--seeds", "1", "--epochs", "2", "--hidden-size", "8", "--out", str(tmp_path)),
        ]
    )

    runs = pd.read_csv(tmp_path / "runs.csv")
    defaults = runs[runs["settings"] == "default"]
    assert (defaults["perplexity"] < 0.7 * defaults["unigram"]).all()
    assert (defaults["fair score"] > 0.1).all()
    assert (defaults["sections"].dropna() > 0.5).all()
    entities = defaults.groupby("links")["entities"].agg(["min", "max"])
    assert entities.loc["none", "max"] == 0
    assert entities.loc["gold"].tolist() == [1, 1]
    assert entities.loc["ours", "min"] > 1
    results = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "| ENTITY/Apple_Computer | 0.71 | no vector |" in results
    assert {"apple-links-ours.png", "apple-links-none.png"} <= {path.name for path in tmp_path.iterdir()}
