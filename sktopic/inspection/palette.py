"""The topics' colours, which are the same in every plot and in the report."""

# Dark enough to carry white text, and light enough to show on a dark page.
_COLOURS = (
    "#3572d1", "#d9622b", "#1f9469", "#cf3f5c", "#8659cc",
    "#1590a8", "#b07d0a", "#c2489e", "#63902a", "#64748b",
    "#5a5fdb", "#a8603a", "#12867f", "#9d4a6e", "#a24cc0",
    "#2f7fb3", "#8a8420", "#c4613f", "#3d9140", "#8d7364",
)  # fmt: skip


def colour(topic: int) -> str:
    return _COLOURS[topic % len(_COLOURS)]
