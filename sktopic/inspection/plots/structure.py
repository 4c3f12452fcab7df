"""Figures of how documents and topics lie to each other, and of how many topics to have."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from sktopic.inspection.analysis import as_analysis, as_topics
from sktopic.inspection.palette import colour
from sktopic.inspection.plots.style import MUTED, canvas, finish, number_badge, shorten, side_legend
from sktopic.metrics.selection import metric_names, standard_errors

# More points than this only hide each other.
_MAX_POINTS = 20_000
_MAX_LEGEND = 25


def documents(estimator: Any, documents: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw documents in two dimensions by PCA, coloured by topic, with each topic's centroid in black.

    For ``ELDA`` the points are the directions of its document vectors and the colours come from ``predict``.
    For other models they are the proportions, and the largest of them. Documents with no known term are
    left out. At most 20,000 are drawn, but all count toward the axes and centroids.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    documents : what the estimator's ``transform`` takes
        Leave it out with an Analysis.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    analysis = as_analysis(estimator, documents)
    found, model = analysis.topics, analysis.topics.model
    vectors, assigned = analysis.proportions, analysis.main_topics
    if hasattr(model, "document_vectors"):
        vectors, assigned = normalize(model.document_vectors(analysis.counts)), model.predict(analysis.counts)
    vectors, assigned = vectors[assigned >= 0], assigned[assigned >= 0]
    if not len(vectors):
        raise ValueError("No document has a term that the model knows, so there is nothing to draw.")
    points, explained = _project(vectors)

    ax = canvas(ax, 10 if len(found) <= _MAX_LEGEND else 8, 6.2)
    shown = np.random.default_rng(0).permutation(len(points))[:_MAX_POINTS]
    colours = to_rgba_array([colour(topic) for topic in range(len(found))])
    size = np.clip(20_000 / len(shown), 5, 24)
    ax.scatter(
        points[shown, 0],
        points[shown, 1],
        s=size,
        c=colours[assigned[shown]],
        alpha=0.55,
        linewidths=0,
        rasterized=True,
    )
    centroids = pd.DataFrame(points).groupby(assigned).mean()
    ax.scatter(centroids[0], centroids[1], c="black")
    for topic, x, y in centroids.itertuples():
        number_badge(ax, x, y, topic, "black", colour(topic))
    if len(found) <= _MAX_LEGEND:
        dots = [Line2D([], [], marker="o", linestyle="", color=color) for color in colours]
        side_legend(ax, dots, [found.name(topic) for topic in range(len(found))])
    ax.set_xlabel(f"First component ({explained[0]:.0%} of the variance)")
    ax.set_ylabel(f"Second component ({explained[1]:.0%})")
    return finish(ax, "Documents by topic, with centroids", spines=("left", "bottom"))


def topic_tree(estimator: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a tree in which topics with similar terms join early: candidates for merging.

    It is the average linkage of the Hellinger distances between the topics' terms.

    Parameters
    ----------
    estimator : fitted model, pipeline or search, or an Analysis
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    found = as_topics(estimator)
    ax = canvas(ax, 8, 1.2 + 0.25 * len(found))
    order, left, right = [0], 0.0, 1.0
    if len(found) > 1:
        merges = linkage(squareform(found.distances, checks=False), "average", optimal_ordering=True)
        tree = dendrogram(merges, no_plot=True)
        # Even close topics are far apart, so the axis starts just short of the first join.
        margin = 0.15 * np.ptp(merges[:, 2]) + 0.01
        order, left, right = tree["leaves"], max(0, merges[0, 2] - margin), merges[-1, 2] + margin / 3
        # SciPy puts leaf i at 10 i + 5.
        across, down = np.transpose(tree["dcoord"]), (np.transpose(tree["icoord"]) - 5) / 10
        ax.plot(np.maximum(across, left), down, color=MUTED, linewidth=1.2)
    rows = np.arange(len(order))
    ax.scatter(np.full(len(rows), left), rows, 45, list(map(colour, order)), zorder=3, clip_on=False)
    ax.set_yticks(rows, [shorten(found.name(topic), 44) for topic in order])
    ax.tick_params(axis="y", pad=7)
    ax.set(xlim=(left, right), ylim=(len(rows) - 0.4, -0.6), xlabel="Distance between the topics' terms")
    return finish(ax, "Similar topics", grid="x")


def search_scores(search: Any, *, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a search's held-out score against the number of topics, and ring the one that it chose.

    Bars are one standard error over the folds. Other searched parameters give a line for each setting.
    The models' own score is shown as perplexity, for which lower is better.

    Parameters
    ----------
    search : fitted search, such as GridSearchCV
        It has varied ``n_components``.
    metric : str, optional
        One of a multi-metric search's scorers. By default the one that it refitted on, or its first.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not hasattr(search, "cv_results_"):
        raise TypeError(
            f"Expected a fitted search, such as GridSearchCV, but {type(search).__name__} has no results."
        )
    results = search.cv_results_
    metrics = metric_names(results)
    metric = metric or (search.refit if search.refit in metrics else metrics[0])
    if metric not in metrics:
        raise ValueError(f"The search has no metric {metric!r}. It has {metrics}.")
    scores = pd.DataFrame(
        [_split_setting(setting) for setting in results["params"]], columns=["topics", "others"]
    )
    if scores["topics"].isna().all():
        raise ValueError(
            "This search did not vary n_components. Put it in the grid, as in etm__n_components."
        )
    own_score = search.scoring is None
    is_perplexity = own_score and hasattr(_last_step(search.estimator), "top_terms")
    scores["mean"] = results[f"mean_test_{metric}"] * (-1 if is_perplexity else 1)
    scores["error"] = standard_errors(results, metric)

    ax = canvas(ax, 6.4 if scores["others"].nunique() == 1 else 9, 4)
    settings = dict(list(scores.dropna().sort_values("topics").groupby("others")))
    lines = [
        ax.errorbar(rows["topics"], rows["mean"], rows["error"], color=colour(place), marker="o", capsize=3)
        for place, rows in enumerate(settings.values())
    ]
    if len(lines) > 1:
        side_legend(ax, lines, list(map(str, settings)))
    if hasattr(search, "best_index_"):
        best = tuple(scores.loc[search.best_index_, ["topics", "mean"]])
        ax.scatter(best[0], best[1], s=260, facecolors="none", edgecolors=MUTED, linewidths=1.5)
        ax.annotate("chosen", best, (0, 14), textcoords="offset points", ha="center", color=MUTED, fontsize=9)
    counts = sorted(set(scores["topics"].dropna().astype(int)))
    if counts[-1] >= 8 * counts[0]:
        ax.set_xscale("log")
        ax.minorticks_off()
    ax.set_xticks(counts, map(str, counts))
    ax.margins(0.08, 0.12)
    ax.set_xlabel("Number of topics")
    ax.set_ylabel(
        "Held-out perplexity (lower is better)" if is_perplexity else f"Held-out {metric} (higher is better)"
    )
    return finish(ax, "Score by number of topics", grid="y")


def _project(vectors: NDArray) -> tuple[NDArray, NDArray]:
    """Two principal components and their shares of the variance, padded with zeros if there are fewer."""
    points, explained = np.zeros((len(vectors), 2)), np.zeros(2)
    if np.ptp(vectors, axis=0).max() > 1e-9:
        n = min(2, vectors.shape[1])
        pca = PCA(n, svd_solver="covariance_eigh")
        points[:, :n] = pca.fit_transform(vectors)
        explained[:n] = pca.explained_variance_ratio_
    return points, explained


def _split_setting(setting: dict[str, Any]) -> tuple[int | None, str]:
    """A candidate's number of topics, and the rest of its parameters in words."""
    named = [(key.rpartition("__")[2], value) for key, value in setting.items()]
    others = ", ".join(f"{name}={value}" for name, value in named if name != "n_components")
    return dict(named).get("n_components"), others


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator
