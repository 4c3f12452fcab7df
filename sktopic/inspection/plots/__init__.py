"""The matplotlib figures, by subject."""
