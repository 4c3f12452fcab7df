"""``python -m sktopic`` is the ``sktopic`` command."""

from sktopic.cli import run

if __name__ == "__main__":
    run()
