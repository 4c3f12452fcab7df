"""The command's grammar and help."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from sktopic import __version__

MODELS = {"etm": "ETM", "dynamic": "DynamicETM", "elda": "ELDA"}
# Named as CorpusFile's parameters.
FILE_OPTIONS = (
    "text",
    "time",
    "time_format",
    "encoding",
    "sep",
    "header_row",
    "sheet",
    "quotes",
    "batch_size",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"sktopic: error: {message}\nSee: {self.prog} --help\n")


def build_parser() -> argparse.ArgumentParser:
    """Each subcommand sets ``command`` to the name of a function in ``commands``."""
    parser = _Parser(
        prog="sktopic",
        description="Find the topics, and the people, places and things, in a file of documents.",
        epilog="Start with: sktopic fit reviews.csv --out results",
    )
    parser.add_argument("--version", action="version", version=f"sktopic {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    demo = _command(commands, "demo", "Find the topics of the State of the Union addresses.")
    _add_topics(demo)
    _add_fit(_command(commands, "fit", "Find a file's topics, and write a model, two tables and a report."))

    transform = _command(
        commands, "transform", "Give each row of a file the topics of a fitted model, as CSV."
    )
    transform.add_argument(
        "model", metavar="DIR", type=_path, help="the folder that fit wrote, or a saved model"
    )
    transform.add_argument(
        "--kb", metavar="KB", help="the knowledge base, if the model's own has moved or changed"
    )
    _add_output(transform)
    _add_file(transform)

    link = _command(
        commands, "link", "Link the names in a file to Wikipedia, as a line of JSON for each row."
    )
    link.add_argument("--kb", default="starter", help="a knowledge base's name or folder (default: starter)")
    _add_output(link)
    _add_file(link)

    summary = "Build, download or describe a knowledge base."
    kb = commands.add_parser("kb", help=summary, description=summary)
    _add_kb_commands(kb.add_subparsers(title="commands", metavar="COMMAND", required=True))
    return parser


def _command(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--debug", action="store_true", help="show the traceback of an error")
    parser.set_defaults(command=name)
    return parser


def _add_fit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=_path, required=True, help="the folder for the results")
    _add_overwrite(parser)
    parser.add_argument("--by", metavar="COLUMN", help="compare this column's groups in the report")
    _add_file(parser)

    model = parser.add_argument_group("the model")
    _add_topics(model)
    model.add_argument(
        "--model", choices=MODELS, default="etm", help="dynamic follows topics over time (default: etm)"
    )
    model.add_argument(
        "--period",
        type=_number_or_text,
        help="for --model dynamic: month, year, 5Y, ... (default: by the dates)",
    )
    model.add_argument(
        "--embeddings", metavar="SOURCE", help="a vector file or knowledge base (default: learn them)"
    )
    model.add_argument(
        "--seed", metavar="N", type=_at_least(0), default=0, help="the random seed (default: 0)"
    )

    terms = parser.add_argument_group("words and entities")
    terms.add_argument(
        "--kb",
        dest="knowledge_base",
        metavar="KB",
        help="a knowledge base's name or folder (default: starter, for English text)",
    )
    terms.add_argument("--no-link", dest="link", action="store_false", help="count words only")
    terms.add_argument(
        "--language",
        dest="stop_words",
        metavar="LANGUAGE",
        help="whose stop words to drop: de, german, ... (default: found in the text)",
    )
    terms.add_argument(
        "--stop-words",
        dest="more_stop_words",
        metavar="A,B",
        type=lambda text: text.split(","),
        help="more words and entities to drop",
    )
    terms.add_argument(
        "--min-df",
        metavar="N",
        type=_number_or_text,
        help="cut terms in fewer documents (default: by their number)",
    )
    terms.add_argument(
        "--max-df",
        metavar="SHARE",
        type=_number_or_text,
        help="cut terms in a larger share of the documents (default: 0.7)",
    )


def _add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=_path,
        help="CSV, TSV, Excel, JSON Lines, Parquet, text with one document a line, or a folder of texts",
    )
    add = parser.add_argument_group("reading the file").add_argument
    add(
        "--text",
        metavar="COLUMN",
        action="append",
        help="the text; repeat it to join columns (default: the evident one)",
    )
    add("--time", metavar="COLUMN", help="the date or year (default: the evident one)")
    add("--time-format", metavar="F", help="how dates are written, if that is ambiguous: %%d/%%m/%%Y")
    add("--encoding", metavar="E", help="cp1252, utf-16, ... (default: utf-8)")
    add("--sep", metavar="S", type=_separator, help="the character between cells, or tab (default: found)")
    add(
        "--header-row",
        metavar="N",
        type=_at_least(0),
        help="the row of column names, from 1; 0 if there is none",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--no-quotes", dest="quotes", action="store_const", const=False, help="quotation marks are plain text"
    )
    add(
        "--batch-size",
        metavar="N",
        type=_at_least(1),
        help="hold N rows at a time, for a file larger than memory",
    )


def _add_kb_commands(commands: Any) -> None:
    build = _command(
        commands, "build", "Build a knowledge base from Wikipedia dumps or a Wikipedia2Vec file."
    )
    build.add_argument("sources", metavar="FILE", type=_path, nargs="+", help="dump files (.xml, .xml.bz2)")
    build.add_argument("--out", metavar="DIR", type=_path, required=True, help="the folder to make")
    _add_overwrite(build)
    build.add_argument(
        "--wikipedia2vec",
        metavar="LANGUAGE",
        help="FILE is no dump, but a Wikipedia2Vec model of this language",
    )
    build.add_argument(
        "--vectors", choices=["svd", "wikipedia2vec"], help="how to learn vectors (default: svd)"
    )
    build.add_argument(
        "--dim", metavar="N", type=_at_least(1), help="the length of the vectors (default: 100)"
    )
    build.add_argument("--max-entities", metavar="N", type=_at_least(1), help="keep the most linked entities")
    build.add_argument(
        "--max-vectors", metavar="N", type=_at_least(1), help="keep the commonest terms' vectors"
    )

    fetch = _command(
        commands, "fetch", "Download a pretrained Wikipedia2Vec model, and cache it under a name."
    )
    fetch.add_argument(
        "language", metavar="LANGUAGE", nargs="?", default="en", help="en, de, ja, ... (default: en)"
    )
    fetch.add_argument(
        "--dim", metavar="N", type=_at_least(1), help="the length of the vectors (default: 100)"
    )
    fetch.add_argument(
        "--format",
        choices=["txt", "pkl"],
        help="pkl links better, but is a pickle and can run code (default: txt)",
    )
    fetch.add_argument("--url", help="another address to download from, such as a mirror's")
    fetch.add_argument("--name", help="what --kb will know it by (default: enwiki-100d and the like)")
    fetch.add_argument(
        "--overwrite", dest="refresh", action="store_true", help="download again what is cached"
    )

    info = _command(commands, "info", "Describe a knowledge base.")
    info.add_argument(
        "kb", metavar="KB", nargs="?", default="starter", help="a name or folder (default: starter)"
    )


def _add_topics(parser: Any) -> None:
    parser.add_argument(
        "--topics",
        metavar="10,20,40",
        type=_counts,
        help="the topic counts to try, or the one to use (default: 10,20,40; fewer below 2,000 documents)",
    )


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="PATH", type=_path, help="the file to write (default: standard output)"
    )
    _add_overwrite(parser)


def _add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _at_least(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"expected a whole number of at least {least}, not {text!r}")
        return int(text)

    return convert


def _counts(text: str) -> list[int]:
    return [_at_least(1)(count) for count in text.split(",")]


def _separator(text: str) -> str:
    return "\t" if text.lower() in ("tab", r"\t") else text


def _number_or_text(text: str) -> int | float | str:
    if not text.replace(".", "", 1).isdecimal():
        return text
    return int(text) if text.isdecimal() else float(text)
