"""`subbench compare`."""

from dataclasses import replace
from typing import Any

from subbench.reporting.results import Results
from subbench.study.settings import Stores, view_settings_for


def compare(*stores: Stores, **settings: Any) -> Results:
    """Set two models side by side on each test subdomain. The arguments are those of `subbench compare`.

    Name the two with `model=["before", "after"]`. They need the same test examples, but not the same training data.
    """
    from subbench.api.context import open_stores

    view = view_settings_for("compare", settings)
    store_set = open_stores(stores)

    from subbench.analysis.compare import Entry, RowComparison, compare_entries
    from subbench.analysis.compare_pairs import choose_pairs
    from subbench.analysis.filter_studies import match_names
    from subbench.analysis.load import load_studies
    from subbench.api.new_axes import Cutter, find_new_axes
    from subbench.reporting.views.compare import build_comparison_results

    # The second entry is cut by the first one's axes, so it needn't have them itself.
    studies = load_studies(store_set, replace(view, axis=()))
    cutter = Cutter(view.plugin)
    comparisons: list[RowComparison] = []
    for first, second in choose_pairs(studies, view.model, view.dataset):
        axes = first.study.record.axes
        new_axes = find_new_axes(view.axis, (axis.name for axis in axes))
        stored_axes = [spec for spec in view.axis if spec not in new_axes]
        if stored_axes or not new_axes:
            names = match_names("axis", stored_axes, (axis.name for axis in axes))
            comparisons += compare_entries(first, second, [axis for axis in axes if axis.name in names])
        for spec, absence in new_axes.items():
            recut_first = Entry(cutter.cut(first.study, spec, absence), first.model)
            recut_second = Entry(cutter.cut(second.study, spec, absence), second.model)
            comparisons += compare_entries(recut_first, recut_second, recut_first.study.record.axes)
    return build_comparison_results(comparisons, view.format, every_metric=bool(view.metric))
