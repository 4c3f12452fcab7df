"""What the figures share: their canvas, their look, and the handling of users' text."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from numpy.typing import NDArray

MUTED, GRID = "#6b7585", "#8b94a333"
# An entity's name is highlighted as in the report.
ENTITY_STYLE: dict[str, Any] = {
    "color": "#694700",
    "bbox": {"boxstyle": "round,pad=0.15", "facecolor": "#fdf0c8", "edgecolor": "none"},
}
ENTITY_NOTE = "highlighted terms are entities"
# Matplotlib's own font lacks these scripts; Linux, macOS and Windows each have one of these fonts.
_CJK = re.compile(r"[\u2e80-\ud7ff\uff00-\uffef]")
_CJK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "IPAGothic"),
    *("Hiragino Sans", "PingFang SC", "Arial Unicode MS", "Yu Gothic", "Microsoft YaHei", "Malgun Gothic"),
)


def canvas(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's axes, or new ones of so many inches."""
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout=ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.12))[1]
    return ax


def percent(share: float, _position: float) -> str:
    return f"{100 * share:.3g}%"


def finish(ax: Axes, title: str, spines: Sequence[str] = ("bottom",), grid: Any = None) -> Axes:
    ax.set_title(title, loc="left", fontweight="bold", fontsize=11, pad=10)
    for side, spine in ax.spines.items():
        spine.set(visible=side in spines, color=MUTED)
    ax.tick_params(color=MUTED, labelsize=9, left="left" in spines, bottom="bottom" in spines)
    if grid:
        ax.grid(axis=grid, color=GRID)
        ax.set_axisbelow(True)
    for text in ax.findobj(Text):
        # Otherwise "$5 to $10" would be read as a formula.
        text.set(parse_math=False, usetex=False)
        if _CJK.search(text.get_text()):
            text.set_fontfamily([*text.get_fontfamily(), *_cjk_fonts()])
    return ax


def number_badge(ax: Axes, x: float, y: float, topic: int, fill: str, edge: str) -> None:
    """Write a topic's number on a disc. Colours alone are hard to match with a legend."""
    disc = {"boxstyle": "circle,pad=0.3", "facecolor": fill, "edgecolor": edge}
    ax.text(x, y, str(topic), color="white", fontsize=8, ha="center", va="center", bbox=disc)


def side_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    labels = [shorten(label, 38) for label in labels]
    columns = -(-len(labels) // 25)
    ax.legend(
        handles, labels, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=9, ncols=columns
    )


def period_axis(ax: Axes, positions: NDArray, names: Sequence[str]) -> None:
    """Label as many periods as have room."""
    room = np.ptp(positions) * (max(map(len, names)) + 4) / 70
    shown = [0]
    for index, position in enumerate(positions):
        if position - positions[shown[-1]] > room:
            shown.append(index)
    ax.set_xticks(positions[shown], [names[index] for index in shown])


def shorten(text: str, width: int) -> str:
    """Cut a text to about `width` Latin letters; a Chinese, Japanese or Korean character is two."""
    widths = np.cumsum([2 if _CJK.match(character) else 1 for character in text])
    return (
        text if not text or widths[-1] <= width else text[: np.searchsorted(widths, width)].rstrip(", ") + "…"
    )


@cache
def _cjk_fonts() -> list[str]:
    installed = set(fontManager.get_font_names())
    return [name for name in _CJK_FONTS if name in installed]
