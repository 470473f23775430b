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

    from subbench.analysis.choose_entries import choose_pairs
    from subbench.analysis.compare import RowComparison, compare_entries
    from subbench.analysis.filter_studies import match_names
    from subbench.analysis.load import load_studies
    from subbench.reporting.views.compare import comparison_results

    # The second entry is cut by the first one's axes, so it needn't have them itself.
    studies = load_studies(store_set, replace(view, axis=()))
    comparisons: list[RowComparison] = []
    for first, second in choose_pairs(studies, view.model, view.dataset):
        axes = first.study.record.axes
        names = match_names("axis", view.axis, (axis.name for axis in axes))
        comparisons += compare_entries(first, second, [axis for axis in axes if axis.name in names])
    return comparison_results(comparisons, view.format, every_metric=bool(view.metric))
