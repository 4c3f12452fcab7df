"""The ``sktopic`` command. Nothing heavy is imported until the arguments have been read."""

import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from sktopic.cli.arguments import build_parser

# The library's remedies speak Python. These say the same in the command's options.
_REMEDIES = {
    r"\. [^.]*pandas\.to_datetime\(.*": ". Give the form, as in --time COLUMN --time-format %d/%m/%Y.",
    r"\. [^.]*\btime=.*": ". Name one with --time.",
    r"Check that text= names.*": "Name another column with --text.",
    r"sktopic\.fetch_knowledge_base": "`sktopic kb fetch`",
    r"KnowledgeBase\.from_dump": "`sktopic kb build`",
    r"\b(min|max)_df\b(=| ?)": r"--\1-df ",
    r"\bn_components\b(=| ?)": "--topics ",
    r"load\(path, knowledge_base=\.\.\.\)": "--kb",
    r" (?=[.,] |\.$)": "",
}


def run() -> NoReturn:
    """Run the command as a process of its own."""
    # Walking torch's and the documents' objects, while working and again on exit, finds next to no garbage.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 with their own line ends, whatever the platform would choose for a pipe.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    try:
        from sktopic.cli import commands

        with warnings.catch_warnings():
            warnings.showwarning = _WarningPrinter()
            getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _complain("interrupted", "earlier results are untouched.")
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if arguments.debug:
            raise
        _complain("error", _describe(error))
        return 1
    return 0


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. For a corpus this large, pass --batch-size."
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}"
    if isinstance(error, ValueError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error} (--debug shows where)"


def _complain(kind: str, message: str) -> None:
    message = " ".join(message.split())
    for pattern, replacement in _REMEDIES.items():
        message = re.sub(pattern, replacement, message)
    print(f"sktopic: {kind}: {message}", file=sys.stderr)


class _WarningPrinter:
    """Shows each warning as one line, and once, however often the file is read."""

    def __init__(self) -> None:
        self.shown: set[str] = set()

    def __call__(self, message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in self.shown:
            self.shown.add(str(message))
            _complain("warning", str(message))
