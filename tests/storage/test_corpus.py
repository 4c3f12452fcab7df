import csv
import datetime
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sktopic.storage import CorpusFile
from sktopic.storage.spreadsheet import write_csv

TEXTS = ["Wheat, barley; and 'oats' grew", 'She said "né" | left\nand came back', "", "NA", "the last one"]
ROWS = [["id", "date", "review"], *([str(n), f"200{n}-01-15", text] for n, text in enumerate(TEXTS))]

pytestmark = pytest.mark.filterwarnings("ignore:Skipped wholly empty")


def delimited(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def texts_of(path, *args, **options):
    return [document.text for document in CorpusFile(path, *args, **options).read()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def write(tmp_path):
    def write(content, name="corpus.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


SAVED_AS = {
    "clean": delimited(),
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "pipes": delimited(delimiter="|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL, delimiter=";"),
    "byte-order mark": "\ufeff" + delimited(),
    "CR line ends": delimited().replace("\r\n", "\r"),
    "empty rows": delimited([[], *ROWS[:2], [], ["  "], ["", "", ""], *ROWS[2:], []]),
    "title": delimited([["Our reviews"], [], *ROWS], delimiter=";"),
    "title named like the column": delimited([["Review", "", ""], *ROWS]),
    "separator hint": "sep=;\r\n" + delimited(delimiter=";"),
    "comma in a name": delimited([["id, old", "date", "review"], *ROWS[1:]], delimiter=";"),
    "letter case": delimited([["ID", "Date", " REVIEW "], *ROWS[1:]]),
    "trailing separators": delimited([[*row, ""] for row in ROWS]),
}


@pytest.mark.parametrize("text", [(), "review"])
@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_equal_the_clean_one(write, form, text):
    documents = CorpusFile(write(SAVED_AS[form]), text).read()
    assert [(d.id, d.time, d.text) for d in documents] == [(int(n), *rest) for n, *rest in ROWS[1:]]


def test_every_format_gives_the_same_documents(tmp_path, write):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.set_index("date").to_parquet(tmp_path / "a.parquet")
    lines = "\n\n".join(map(json.dumps, frame.to_dict("records")))
    for path in [
        tmp_path / "a.parquet",
        write(lines, "a.jsonl"),
        write(gzip.compress(lines.encode()), "a.JSONL.gz"),
        write(delimited(delimiter="\t"), "a.txt"),
        workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=[["Title"], [], *ROWS]),
    ]:
        corpus = CorpusFile(path, "Review", "DATE", batch_size=2)
        assert [[d.time, d.text] for d in corpus.read()] == [row[1:] for row in ROWS[1:]], path


def test_batches_can_be_read_again_and_keep_their_row_numbers(write):
    corpus = CorpusFile(write(delimited()), batch_size=2)
    assert [[d.id for d in batch] for batch in corpus] == [[0, 1], [2, 3], [4]]
    assert [d for batch in corpus for d in batch] == corpus.read()


def test_line_n_of_a_text_file_is_document_n(write):
    path = write('one, two\r\n\r\n"three\u2028still three\r\nfour', "a.txt")
    assert texts_of(path) == ["one, two", "", '"three\u2028still three', "four"]


def test_folder_names_its_files_and_what_it_leaves_out(tmp_path, write):
    (tmp_path / "sub").mkdir()
    for name in ["b.txt", "a.md", "sub/c", ".hidden", "scan.pdf"]:
        write(f"in {name}\nmore", name)
    with pytest.warns(UserWarning, match=r"Left out 1 .*scan\.pdf"):
        table = CorpusFile(tmp_path).table()
    assert table["file"].tolist() == ["a.md", "b.txt", "sub/c"]
    assert table["text"][0] == "in a.md\nmore"


def test_text_columns_are_joined_and_absent_keys_are_empty(write):
    path = write('{"title": "A", "body": "b"}\n{"title": 1984}\n{"body": null}', "a.jsonl")
    assert [d.text for batch in CorpusFile(path, ["title", "body"], batch_size=1) for d in batch] == [
        "A\n\nb",
        "1984",
        "",
    ]


@pytest.mark.parametrize("text", [(), "text"])
def test_single_column_keeps_its_commas_and_empty_cells(write, text):
    path = write('text\nfirst, with a comma\n""\n"two\nlines"\na; b\n')
    assert texts_of(path, text) == ["first, with a comma", "", "two\nlines", "a; b"]


def test_workbook_keeps_years_whole_and_dates_as_dates(tmp_path):
    day = datetime.datetime(2020, 3, 4)
    path = workbook(tmp_path / "a.xlsx", data=[["text", "year", "day"], [1984, 2004, day]])
    assert [(d.text, str(d.time)) for d in CorpusFile(path, time="year").read()] == [("1984", "2004")]
    assert CorpusFile(path, time="day").read()[0].time == day


def test_options_settle_what_is_refused(tmp_path, write):
    cases = [
        (write("text\ncafé".encode("cp1252"), "a.csv"), "--encoding", {"encoding": "cp1252"}, ["café"]),
        (
            write('id\ttext\n1\t"Wow\n2\ta "b" c', "b.tsv"),
            "--no-quotes",
            {"quotes": False},
            ['"Wow', 'a "b" c'],
        ),
        (write("1,Love it\n2,Fine", "c.csv"), "--header-row 0", {"header_row": 0}, ["Love it", "Fine"]),
        (write("a,b\none two,six ten", "d.csv"), "--text COLUMN", {"text": "b"}, ["six ten"]),
        (write("Sales, May\na,b,text\n1,2,x", "e.csv"), "--header-row", {"header_row": 2}, ["x"]),
        (write("a~text\n1~x", "f.dat"), "--sep", {"sep": "~"}, ["x"]),
        (
            workbook(tmp_path / "g.xlsx", a=[["text"], ["x"]], b=[["text"], ["y"]]),
            "--sheet",
            {"sheet": "B"},
            ["y"],
        ),
    ]
    for path, remedy, options, expected in cases:
        with pytest.raises(ValueError, match=remedy):
            texts_of(path)
        assert texts_of(path, **options) == expected


def test_time_format_is_followed_exactly(write):
    path = write("text,when\na,01/02/2024\nb,03/02/2024")
    assert CorpusFile(path, time="when", time_format="%d/%m/%Y").read()[0].time == datetime.datetime(
        2024, 2, 1
    )
    with pytest.raises(ValueError, match=r"rows 0 \('01/02/2024'\)"):
        CorpusFile(path, time="when", time_format="%Y-%m-%d").read()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,text\n", "no documents"),
        ("a.csv", "id,body\n1,x", r"no column 'text'.*'id', 'body'"),
        ("a.csv", "text,text\nx,y", "2 columns named"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,one, two', "Line 4 .* 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,lost', "line 2"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "Line 2"),
        ("a.jsonl", '{"text": ["a", "b"]}', "list values"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "a"}')[:-9], "unpacked"),
        ("a.jsonl.bz2", "plain", "unpacked"),
        ("a.xlsx", "plain", "workbook"),
        ("a.parquet", "plain", "Parquet"),
    ],
)
def test_bad_files_name_their_fault(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        texts_of(write(content, name), "text")


def test_document_longer_than_the_csv_module_allows(write):
    assert texts_of(write("id,text\n1," + "x" * 200_000)) == ["x" * 200_000]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab ,;\t|\"'\né", max_size=12), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_any_texts_come_back_in_order(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(delimited([["id", "text"], *enumerate(texts)], delimiter=separator).encode())
    assert texts_of(path, "text") == [text.strip() for text in texts]


def test_written_cells_are_never_formulas():
    cells = ["=1+1", " @SUM(A1)", "-cmd|x", "+A1", "-5", "+1.5e3", "a=b", "two\rlines", "x" * 40_000]
    stream = io.StringIO(newline="")
    write_csv(pd.DataFrame({"=name": cells, "number": -1.5}), stream)
    header, *rows = csv.reader(io.StringIO(stream.getvalue(), newline=""))
    assert header == ["", "'=name", "number"]
    assert [row[1] for row in rows] == [*("'" + cell for cell in cells[:4]), *cells[4:8], "x" * 32_000 + "…"]
    assert {row[2] for row in rows} == {"-1.5"}
