"""What a mixture's curve shows, in a sentence and a table."""

from collections.abc import Iterator, Sequence

from subbench.analysis.estimates import Estimate
from subbench.analysis.matrix import Matrix
from subbench.analysis.mixtures import MixtureCurve, find_mixture_curves
from subbench.core.grouping import group_items
from subbench.core.wording import plural
from subbench.reporting.blocks import Block, Table, TableValue
from subbench.reporting.views.numbers import NO_VALUE, format_estimate, format_score

_WIDEST_SURE_INTERVAL = 0.75
"""A part of the loss whose interval is wider is not put into words."""
_PARTS_IN_WORDS = {
    0.0: "almost none",
    0.1: "about a tenth",
    0.2: "about a fifth",
    0.25: "about a quarter",
    1 / 3: "about a third",
    0.5: "about half",
    2 / 3: "about two thirds",
    0.75: "about three quarters",
    0.9: "most",
    1.0: "about all",
}


def show_curves(matrices: Sequence[Matrix]) -> Iterator[Block]:
    """For each model's curves by its first metric, yield the answer at the largest size, and a table for each size."""
    curves = [curve for matrix in matrices for curve in find_mixture_curves(matrix)]
    for group in group_items(curves, lambda one: (one.matrix.axis.name, one.matrix.model.name, one.subdomain)).values():
        by_size = [curve for curve in group if curve.matrix.metric == group[0].matrix.metric]
        by_size.sort(key=lambda curve: curve.matrix.size)
        yield explain_curve(by_size[-1])
        yield from map(tabulate_curve, by_size)


def explain_curve(curve: MixtureCurve) -> str:
    """Lead with the share that recovers about half of the loss, if one was run."""
    matrix, subdomain = curve.matrix, curve.subdomain
    metric = matrix.metric
    smallest, largest = curve.points[0], curve.points[-1]
    ends = (
        f"Trained on {plural(matrix.size, 'example')}, {matrix.model.name} scores "
        f"{format_score(smallest.score.value, metric)} {metric.name} on {subdomain} "
        f"with {format_share(smallest.share)} of it, "
        f"and {format_score(largest.score.value, metric)} with {format_share(largest.share)}."
    )
    caution = " With one seed, that may be the noise of training." if len(curve.loss.seeds) == 1 else ""
    if not curve.has_loss:
        return f"More of {subdomain} gives no clear gain on it. {ends}"
    if curve.halfway is None:
        return f"More of {subdomain} helps. {ends}{caution}"
    share, recovered = curve.halfway
    low, high = recovered.interval()
    if low is None or high is None or high - low > _WIDEST_SURE_INTERVAL:
        return (
            f"More of {subdomain} helps, but how much is enough is uncertain: {format_share(share)} recovers "
            f"{_format_recovered(recovered)} of the loss. {ends}{caution}"
        )
    nearest = min(_PARTS_IN_WORDS, key=lambda part: abs(part - recovered.value))
    return f"{format_share(share)} of {subdomain} recovers {_PARTS_IN_WORDS[nearest]} of the loss. {ends}{caution}"


def tabulate_curve(curve: MixtureCurve) -> Table:
    matrix = curve.matrix
    lines: list[list[TableValue]] = [
        [
            format_share(point.share),
            format_estimate(point.score, matrix.metric),
            _format_recovered(point.recovered),
            format_estimate(point.others, matrix.metric),
        ]
        for point in curve.points
    ]
    header = ["share", f"on {curve.subdomain}", "loss recovered", f"on {curve.name_of_others}"]
    title = (
        f"{matrix.metric.name} of {matrix.model.marked_name} on {matrix.study.dataset}, by the share of "
        f"{curve.subdomain} ({matrix.axis.name}) among {matrix.size:,} training examples"
    )
    return Table(title, header, [lines])


def collect_recoveries(matrix: Matrix) -> dict[tuple[str, str], dict[str, float | None]]:
    """Return the columns of flat results that say what a share recovers, by the entry's row and column."""
    columns = {}
    for curve in find_mixture_curves(matrix):
        for point in curve.points:
            low, high = point.recovered.interval() if point.recovered else (None, None)
            columns[point.row, curve.subdomain] = {
                "recovered": point.recovered.value if point.recovered else None,
                "recovered_low": low,
                "recovered_high": high,
            }
    return columns


def format_share(share: float) -> str:
    return f"{100 * share:g}%"


def _format_recovered(recovered: Estimate | None) -> str:
    if recovered is None:
        return NO_VALUE
    low, high = recovered.interval()
    return f"{recovered.value:z.0%}" + ("" if low is None or high is None else f" [{low:z.0%}, {high:z.0%}]")
