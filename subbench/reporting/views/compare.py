"""What `subbench compare` says."""

from collections.abc import Iterator, Sequence
from typing import Any

from subbench.analysis.compare import ColumnComparison, Entry, RowAtSize, RowComparison
from subbench.core.design import ALL
from subbench.core.grouping import group_items
from subbench.core.sequences import unique
from subbench.core.wording import join_words
from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.reporting.views.numbers import NO_VERDICT, format_estimate, format_score
from subbench.reporting.views.sentences import describe_documents
from subbench.study.settings import Format

COLUMNS = (
    *("dataset", "axis", "trained_on", "size", "tested_on", "metric", "first", "second", "difference", "low", "high"),
    *("verdict", "count", "matched_on", "first_model", "second_model", "second_dataset", "second_trained_on"),
    "second_size",
)


def build_comparison_results(comparisons: Sequence[RowComparison], format: Format, every_metric: bool) -> Results:
    """The rows have every metric. The tables have only the first, unless `every_metric`."""
    rows = [row for comparison in comparisons for row in _make_rows(comparison)]
    metrics = unique(comparison.metric.name for comparison in comparisons)
    shown = [comparison for comparison in comparisons if every_metric or comparison.metric.name == metrics[0]]
    blocks: list[Block] = []
    for group in group_items(shown, lambda one: (one.first, one.second, one.axis.name, one.metric.name)).values():
        blocks += [sentence for comparison in group if (sentence := _sum_up(comparison, is_alone=len(group) == 1))]
        blocks.append(_make_table(group))
    notes = list(_explain(shown))
    if len(shown) < len(comparisons):
        notes.append(f"--metric shows {join_words(metrics[1:])}. JSON and CSV have every metric.")
    return Results(COLUMNS, rows, blocks, unique(notes), format)


def _make_rows(comparison: RowComparison) -> Iterator[dict[str, Any]]:
    first, second = comparison.first, comparison.second
    trained_on, size = _name_row(first, comparison.first_row)
    second_trained_on, second_size = _name_row(second, comparison.second_row)
    for column in comparison.columns:
        low, high = column.difference.interval()
        yield {
            "dataset": first.study.record.dataset,
            "axis": comparison.axis.unmatched_name or None,
            "trained_on": trained_on,
            "size": size,
            "tested_on": column.tested_on,
            "metric": comparison.metric.name,
            "first": column.first.value,
            "second": column.second.value,
            "difference": column.difference.value,
            "low": low,
            "high": high,
            "verdict": column.verdict,
            "count": column.count,
            "matched_on": comparison.axis.matched_on,
            "first_model": first.model.name,
            "second_model": second.model.name,
            "second_dataset": second.study.record.dataset,
            "second_trained_on": second_trained_on,
            "second_size": second_size,
        }


def _name_row(entry: Entry, row: RowAtSize) -> tuple[str | None, int | None]:
    return (row.trained_on, row.size) if entry.study.record.trains else (None, None)


def _name_entries(comparison: RowComparison) -> tuple[str, str]:
    """Two entries of one model are told apart by their data."""
    first, second = comparison.first, comparison.second
    if first.model.name != second.model.name:
        return first.model.name, second.model.name
    return (
        f"{first.model.name} on {first.study.record.dataset}",
        f"{second.model.name} on {second.study.record.dataset}",
    )


def _describe_training(comparison: RowComparison) -> str:
    """Return words such as "2,000 of short", for both entries if they differ. It is empty if neither was trained."""
    sides = (comparison.first, comparison.first_row), (comparison.second, comparison.second_row)
    if not any(entry.study.record.trains for entry, _ in sides):
        return ""
    words = [f"{row.size:,} of {row.trained_on}" if entry.study.record.trains else "nothing" for entry, row in sides]
    return " against ".join(unique(words))


def _sum_up(comparison: RowComparison, is_alone: bool) -> str:
    """Say where the second entry is better and where it is worse. Among several rows, one with neither is left out."""
    first_name, second_name = _name_entries(comparison)
    findings = []
    for verdict in "better", "worse":
        columns = [column for column in comparison.columns if column.verdict == verdict]
        columns.sort(key=lambda column: (column.tested_on == ALL, -abs(column.difference.value)))
        if columns:
            findings.append(f"{verdict} on {join_words(_describe_column(column, comparison) for column in columns)}")
    if not findings and (not is_alone or not comparison.columns[0].verdict):
        return ""
    opening = f"By {comparison.metric.name}"
    if not is_alone:
        opening += f", trained on {_describe_training(comparison)}"
    if not findings:
        return f"{opening}, {second_name} is not clearly better or worse than {first_name} anywhere."
    return f"{opening}, against {first_name}, {second_name} is {', and '.join(findings)}."


def _describe_column(column: ColumnComparison, comparison: RowComparison) -> str:
    first = format_score(column.first.value, comparison.metric)
    second = format_score(column.second.value, comparison.metric)
    return f"{column.tested_on} ({first} to {second})"


def _make_table(comparisons: Sequence[RowComparison]) -> Table:
    lead = comparisons[0]
    first_name, second_name = _name_entries(lead)
    has_several_rows = len(comparisons) > 1
    groups = []
    for comparison in comparisons:
        lines = []
        for number, column in enumerate(comparison.columns):
            row = ["" if number else _describe_training(comparison)] if has_several_rows else []
            scores = [format_score(score.value, lead.metric) for score in (column.first, column.second)]
            difference = format_estimate(column.difference, lead.metric)
            verdict = column.verdict or (NO_VERDICT if lead.metric.sign else "")
            lines.append([*row, column.tested_on, f"{column.count:,}", *scores, difference, verdict])
        groups.append(lines)
    title = f"{lead.metric.name} of {first_name} (first) and {second_name} (second)"
    if lead.axis.name:
        title += f", by {lead.axis.name}"
    if not has_several_rows and _describe_training(lead):
        title += f", trained on {_describe_training(lead)}"
    keys = ["trained on", "tested on"] if has_several_rows else ["tested on"]
    header = [*keys, "examples", "first", "second", "difference", "verdict"]
    return Table(title, header, groups, key_columns=len(keys), text_columns=len(keys))


def _explain(comparisons: Sequence[RowComparison]) -> Iterator[str]:
    for comparison in comparisons:
        is_trained = bool(_describe_training(comparison))
        yield (
            "The difference is the second minus the first. ± or brackets give its 95% interval, paired by test "
            f"document, here {describe_documents(comparison.test_columns.documents)}"
            f"{', and with the variance between seeds' if is_trained else ''}. "
            "Verdicts are corrected for the number of subdomains, so they ask for more than the interval does."
        )
        if comparison.axis.name:
            rules = [f"{name} ({rule})" for name, rule in comparison.axis.subdomains.items()]
            yield f"Both are cut by the first one's subdomains of {comparison.axis.name}: {', '.join(rules)}."
        if comparison.metric.sign and not comparison.columns[0].verdict:
            yield "One seed says nothing about the noise of training, and earns no verdict: raise --seeds."
