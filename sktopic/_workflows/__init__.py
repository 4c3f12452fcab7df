"""What the ``sktopic`` command does, apart from parsing arguments and printing results."""
