"""Turns the numbers of `subbench describe` into rows and tables."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from subbench.analysis.subdomain_stats import MEASURES, Group, SubdomainStats
from subbench.reporting.blocks import Block, Command, Table, TableValue, label_group
from subbench.reporting.results import Results
from subbench.reporting.views.command_line import build_command
from subbench.reporting.views.numbers import NO_VALUE
from subbench.study.settings import Format

_MEASURE_HEADINGS = ("context", "question", "answer", "char", "word", "sentence")
_LEGEND = (
    "Means: context, question and answer are lengths in words; char, word and sentence count what precedes the answer."
)
# Two axes are called linked, and then confounded, from these values of Cramér's V on.
_LINKED = 0.1
_CONFOUNDED = 0.3


def build_describe_results(splits: Sequence[SubdomainStats], notes: Sequence[str], format: Format) -> Results:
    """Return the results of `describe`. In `splits`, those of one dataset and axis follow each other."""
    rows = [row for split in splits for row in _build_rows(split)]
    has_second_axis = bool(splits[0].by)
    show_axis = _show_shares if has_second_axis else _show_subdomains
    blocks: list[Block] = []
    for _, of_axis in groupby(splits, lambda split: (split.dataset, split.axis)):
        blocks += show_axis(list(of_axis))
    if not has_second_axis:
        blocks.append(_LEGEND)
    return Results(list(rows[0]), rows, blocks, notes, format)


def _build_rows(stats: SubdomainStats) -> Iterator[dict[str, Any]]:
    """Yield a flat row for each subdomain or, with a second axis, for each part of a subdomain."""
    for name, subdomain in stats.whole.parts.items():
        shared = {
            "dataset": stats.dataset,
            "axis": stats.axis,
            "split": stats.split,
            "subdomain": name,
            "rule": subdomain.rule,
        }
        if stats.by:
            for part_name, part in subdomain.parts.items():
                yield shared | {"by": stats.by, "by_subdomain": part_name} | _collect_numbers(part)
        else:
            yield shared | _collect_numbers(subdomain)


def _collect_numbers(group: Group) -> dict[str, Any]:
    return {"count": group.count, "share": group.share, **group.means}


def _show_subdomains(splits: Sequence[SubdomainStats]) -> Iterator[Block]:
    """For one axis, yield a table of the subdomains' sizes and a table of their means."""

    def format_size(subdomain: Group) -> list[str]:
        return [subdomain.rule, f"{subdomain.count:,}", _format_share(subdomain.share)]

    def format_means(subdomain: Group) -> list[str]:
        return [_format_mean(subdomain.means[measure]) for measure in MEASURES]

    subject = f"{splits[0].axis} on {splits[0].dataset}"
    size_header = ["split", "subdomain", "rule", "count", "share"]
    yield Table(
        f"{subject}: examples",
        size_header,
        _build_groups(splits, format_size),
        key_columns=2,
        text_columns=3,
        wrapping_column=2,
    )
    means_header = ["split", "subdomain", *_MEASURE_HEADINGS]
    yield Table(f"{subject}: means", means_header, _build_groups(splits, format_means), key_columns=2, text_columns=2)
    for stats in splits:
        total = stats.whole.count
        outside = total - sum(subdomain.count for subdomain in stats.whole.parts.values())
        if outside:
            yield f"{outside:,} of the {total:,} examples of the {stats.split} split are in no subdomain."


def _show_shares(splits: Sequence[SubdomainStats]) -> Iterator[Block]:
    """For one axis, yield a table of how the second axis divides each subdomain, and how closely the two are linked."""

    def format_shares(subdomain: Group) -> list[str]:
        return [f"{subdomain.count:,}", *(_format_share(part.share) for part in subdomain.parts.values())]

    first = splits[0]
    any_subdomain = next(iter(first.whole.parts.values()))
    title = f"{first.axis} on {first.dataset}: the share of each {first.by}"
    header = ["split", "subdomain", "count", *any_subdomain.parts]
    yield Table(title, header, _build_groups(splits, format_shares), key_columns=2, text_columns=2)
    association = first.association
    if association is not None:
        yield _explain_association(first, association)
        if association >= _LINKED:
            yield _build_match_command(first)


def _explain_association(stats: SubdomainStats, association: float) -> str:
    evidence = f"Cramér's V is {association:.2f} in the {stats.split} split."
    if association < _LINKED:
        return f"The axes are nearly independent: {evidence}"
    verdict = "linked" if association < _CONFOUNDED else "confounded"
    advice = f"A gap on one may come from the other; this finds the gap that {stats.axis} has of its own:"
    return f"The axes are {verdict}: {evidence} {advice}"


def _build_match_command(stats: SubdomainStats) -> Command:
    """Without a training split, the subdomains can still be matched in the test of a system."""
    changes = {"axis": [stats.axis], "match": stats.by, "format": None, "quiet": None}
    if stats.split == "train":
        return build_command("run", {**stats.settings, **changes, "model": ["baseline"]})
    return build_command("eval", {**stats.settings, **changes, "predictions": ["FILE"]})


def _build_groups(
    splits: Sequence[SubdomainStats], format_values: Callable[[Group], list[str]]
) -> list[list[list[TableValue]]]:
    """Return a table's lines: a group for each split, in which each subdomain has a line."""
    groups = []
    for stats in splits:
        lines = [[name, *format_values(subdomain)] for name, subdomain in stats.whole.parts.items()]
        groups.append(label_group([stats.split], lines))
    return groups


def _format_share(share: float | None) -> str:
    return NO_VALUE if share is None else f"{share:.1%}"


def _format_mean(mean: float | None) -> str:
    return NO_VALUE if mean is None else f"{mean:.2f}"
