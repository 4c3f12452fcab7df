import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sktopic
from sktopic._workflows import fitting, results
from sktopic.cli import main

RESULTS = ["documents.csv", "model.sktopic", "report.html", "topics.csv"]


@pytest.fixture
def run(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def table(dated_frame):
    table = pd.DataFrame({"Story": dated_frame["text"], "date": dated_frame["date"], "topic": "=1+1"})
    table["Aside"] = "a remark that is long enough to be taken for the text " * 3
    table.loc[5, "Story"] = ""
    return table


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, table):
    path = tmp_path_factory.mktemp("input") / "corpus.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, corpus):
    out = tmp_path_factory.mktemp("output") / "out"
    assert main(["fit", str(corpus), "--text", "story", "--out", str(out), "--topics", "3"]) == 0
    return out


def proportions(source):
    return pd.read_csv(source).filter(regex=r"^topic_\d").to_numpy()


def assert_finds_the_themes(out):
    found = pd.read_csv(out / "documents.csv")
    assert found["row"].tolist() == list(range(300))
    assert found["topic"][5] == -1
    themes = pd.crosstab(found["row"] % 3, found["topic"].drop(5))
    assert sorted(themes.idxmax(axis=1)) == [0, 1, 2] and themes.max(axis=1).sum() > 290
    assert pd.read_csv(out / "topics.csv")["documents"].tolist() == themes.sum().tolist()


def test_a_blank_date_does_not_cost_the_timelines(run, table, tmp_path):
    table.assign(date=table["date"].mask(table.index == 7)).to_csv(tmp_path / "gap.csv", index=False)
    command = "fit", tmp_path / "gap.csv", "--text", "story", "--topics", 3, "--out"
    status, _, err = run(*command, tmp_path / "static")
    assert status == 0 and "warning" not in err
    assert 'id="trend"' in (tmp_path / "static" / "report.html").read_text(encoding="utf-8")
    assert "time is missing in row 7" in run(*command, tmp_path / "dynamic", "--model", "dynamic")[2]


def test_fit_writes_four_files_that_agree(fitted, table):
    assert sorted(file.name for file in fitted.iterdir()) == RESULTS
    assert_finds_the_themes(fitted)
    found = pd.read_csv(fitted / "documents.csv", keep_default_na=False)
    assert found["Story"].tolist() == table["Story"].tolist()
    assert set(found["input_topic"]) == {"'=1+1"}
    expected = sktopic.load(fitted / "model.sktopic").transform(table["Story"])
    np.testing.assert_allclose(proportions(fitted / "documents.csv"), expected, atol=1e-5)


def test_fit_searches_and_keeps_progress_apart_from_results(run, corpus, tmp_path):
    status, out, err = run("fit", corpus, "--text", "story", "--out", tmp_path, "--topics", "1,2,3")
    assert status == 0
    assert [line.split()[0] for line in out.splitlines() if "chosen" in line] == ["3"]
    assert "upper edge" in out and "Soviet Union" in out
    assert "Linking" in err and "Linking" not in out


def test_untidy_file_gives_the_same_results(run, fitted, table, tmp_path):
    untidy = "\ufeffOur stories\r\r" + table.to_csv(index=False, sep=";", lineterminator="\r\r")
    (tmp_path / "untidy.csv").write_bytes(untidy.encode())
    status, _, err = run(
        "fit", tmp_path / "untidy.csv", "--text", "STORY", "--out", tmp_path, "--topics", "3"
    )
    assert status == 0 and err.count("Skipped wholly empty rows") == 1
    for name in "topics.csv", "documents.csv":
        assert (tmp_path / name).read_bytes() == (fitted / name).read_bytes()


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ("--model dynamic --period year", ["entitylinker", "entityawarevectorizer", "dynamicetm"]),
        ("--model elda --no-link --language en --min-df 2", ["entityawarevectorizer", "elda"]),
    ],
)
def test_other_models(run, corpus, tmp_path, options, steps):
    assert (
        run("fit", corpus, "--text", "story", "--out", tmp_path, "--topics", "2,3", *options.split())[0] == 0
    )
    assert list(sktopic.load(tmp_path / "model.sktopic").named_steps) == steps
    assert_finds_the_themes(tmp_path)


def test_more_stop_words_and_groups(run, table, tmp_path):
    table.assign(Desk=["north desk", "south desk"] * 150).to_parquet(tmp_path / "a.parquet")
    options = ["--topics", 3, "--by", "desk", "--stop-words", "Wheat, Soviet Union"]
    assert run("fit", tmp_path / "a.parquet", "--text", "story", "--out", tmp_path, *options)[0] == 0
    terms = set(sktopic.load(tmp_path / "model.sktopic")[-1].terms_)
    assert {"harvest", "ENTITY/United_Nations"} <= terms
    assert not terms & {"wheat", "the", "with", "ENTITY/Soviet_Union", "soviet"}
    assert "south desk" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_german_text_is_not_linked_to_english_names_unasked(run, tmp_path):
    things = ["Zug", "Hund", "Wagen", "Lehrer", "Koffer", "Bruder"]
    lines = [f"Der Mann ist am Ende nicht mit dem {thing} in die Stadt und auf den Berg" for thing in things]
    (tmp_path / "a.txt").write_text("\n".join(lines * 5))
    fit = ["fit", tmp_path / "a.txt", "--out", tmp_path, "--topics", 2, "--overwrite"]
    assert "kb fetch de" in run(*fit)[2]
    assert len(sktopic.load(tmp_path / "model.sktopic")) == 2
    assert "Linking names" in run(*fit, "--kb", "starter")[2]


def test_fit_in_batches_covers_every_row(run, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAMPLE_SIZE", 120)
    status, *_ = run(
        "fit", corpus, "--text", "story", "--out", tmp_path, "--topics", "2,3", "--batch-size", 70
    )
    assert status == 0
    assert_finds_the_themes(tmp_path)
    assert "a sample of 120 documents" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_transform_remembers_the_column_and_ignores_batching(run, fitted, corpus):
    status, out, _ = run("transform", fitted, corpus, "--batch-size", 64)
    assert status == 0
    np.testing.assert_allclose(
        proportions(io.StringIO(out)), proportions(fitted / "documents.csv"), atol=1e-5
    )


def test_transform_takes_another_kind_of_file(run, fitted, texts, tmp_path):
    (tmp_path / "new.txt").write_text(f"{texts[1]}\n\n{texts[0]}\n")
    assert (
        run("transform", fitted / "model.sktopic", tmp_path / "new.txt", "--out", tmp_path / "new.csv")[0]
        == 0
    )
    expected = proportions(fitted / "documents.csv")[[1, 5, 0]]
    np.testing.assert_allclose(proportions(tmp_path / "new.csv"), expected, atol=1e-5)


def test_link_gives_a_line_for_each_row(run, tmp_path):
    (tmp_path / "a.txt").write_text("no names here\n🎉 Then the Soviet Union left.\n", encoding="utf-8")
    status, out, _ = run("link", tmp_path / "a.txt")
    first, second = map(json.loads, out.splitlines())
    [mention] = second["mentions"]
    assert (status, first["mentions"], second["row"], mention["entity"]) == (0, [], 1, "Soviet_Union")
    assert second["text"][mention["start"] : mention["end"]] == mention["text"] == "Soviet Union"


def test_demo_prints_candidates_and_entities(run, monkeypatch):
    passages = sktopic.datasets.load_sotu()[::40]
    monkeypatch.setattr(sktopic.datasets, "load_sotu", lambda: passages)
    status, out, _ = run("demo", "--topics", "2,4")
    assert status == 0 and out.count("±") == 2 and "  [" in out


def test_kb_build_and_info(run, tmp_path):
    (tmp_path / "vectors.txt").write_text("2 2\nwheat 1 0\nENTITY/Great_Plains 0 1\n")
    build = ["kb", "build", tmp_path / "vectors.txt", "--wikipedia2vec", "de", "--out", tmp_path / "kb"]
    assert run(*build)[0] == 0
    assert {"language: de", "entities: 1"} <= set(run("kb", "info", tmp_path / "kb")[1].splitlines())
    assert "--overwrite" in run(*build)[2]
    assert run(*build, "--overwrite")[0] == 0


def test_kb_fetch_passes_on_only_what_was_given(run, monkeypatch):
    calls = []

    def fetch(*args, **options):
        calls.append((args, options))
        return sktopic.KnowledgeBase.load("starter")

    monkeypatch.setitem(vars(sktopic), "fetch_knowledge_base", fetch)
    assert run("kb", "fetch", "de", "--dim", 300)[0] == 0
    assert calls == [(("de",), {"dim": 300, "refresh": False})]


def test_earlier_results_survive_refusal_and_interruption(run, corpus, tmp_path, monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    (tmp_path / "topics.csv").write_text("mine")
    fit = ["fit", corpus, "--text", "story", "--out", tmp_path, "--topics", "3", "--no-link"]
    assert "--overwrite" in run(*fit)[2]
    with monkeypatch.context() as patch:
        patch.setattr(results, "save", interrupt)
        assert run(*fit, "--overwrite")[0] == 130
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("topics.csv", "mine")]
    assert run(*fit, "--overwrite")[0] == 0
    assert_finds_the_themes(tmp_path)


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("fit absent.csv --out out", "no file or folder absent.csv"),
        ("fit a.csv --out out --topics ten", "whole number"),
        ("fit a.csv --out out --text body", "'when', 'text'"),
        ("fit a.csv --out out --encoding klingon", "cp1252"),
        ("fit a.csv --out out --period year", "--model dynamic"),
        ("fit a.csv --out out --model dynamic", "--time-format"),
        ("fit a.txt --out out --model dynamic", "--time"),
        ("fit a.txt --out out --topics 2,3", "too few"),
        ("fit a.txt --out out --topics 5000", "fewer"),
        ("fit a.csv --out out --min-df 999", "--min-df"),
        ("fit a.csv --out out --kb absent", "No knowledge base"),
        ("fit a.csv --out a.txt", "a.txt"),
        ("link a.csv --out a.csv --overwrite", "is the input"),
        ("transform . a.csv", "no saved model"),
        ("transform a.txt a.csv", "damaged"),
        ("kb", "--help"),
    ],
)
def test_errors_are_short_and_name_the_remedy(run, texts, tmp_path, monkeypatch, command, remedy):
    monkeypatch.chdir(tmp_path)
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([("when", "text"), *(("01/02/2024", text) for text in texts[:30])])
    Path("a.txt").write_text("\n".join(texts[:6]))
    status, out, err = run(*command.split())
    message = err[err.index("sktopic: error: ") :]
    assert status != 0 and out == ""
    assert remedy in message and len(message.splitlines()) <= 2
    assert sorted(os.listdir()) == ["a.csv", "a.txt"]


def test_runs_as_a_module():
    root = Path(sktopic.__file__).parents[1]
    output = subprocess.check_output([sys.executable, "-m", "sktopic", "--version"], cwd=root, text=True)
    assert output.split() == ["sktopic", sktopic.__version__]
