"""What is in each subdomain, as rows and tables."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from subbench.analysis.subdomain_stats import MEASURES, Group, SubdomainStats
from subbench.reporting.blocks import Block, Table
from subbench.reporting.results import Results
from subbench.study.settings import Format

_HEADINGS = ("context", "question", "answer", "char", "word", "sentence")
_LEGEND = (
    "Means: context, question and answer are lengths in words; char, word and sentence count what precedes the answer."
)


def describe_results(found: Sequence[SubdomainStats], notes: Sequence[str], format: Format) -> Results:
    rows = [row for composition in found for row in _rows(composition)]
    blocks = [block for _, splits in groupby(found, lambda c: (c.dataset, c.axis)) for block in _blocks(list(splits))]
    return Results(list(rows[0]), rows, blocks if found[0].by else [*blocks, _LEGEND], notes, format)


def _rows(found: SubdomainStats) -> Iterator[dict[str, Any]]:
    def numbers(group: Group) -> dict[str, Any]:
        return {"count": group.count, "share": group.share, **group.means}

    for name, group in found.whole.parts.items():
        place = {
            "dataset": found.dataset,
            "axis": found.axis,
            "split": found.split,
            "subdomain": name,
            "rule": group.rule,
        }
        if not found.by:
            yield place | numbers(group)
        for inner, part in group.parts.items():
            yield place | {"by": found.by, "by_subdomain": inner} | numbers(part)


def _blocks(splits: Sequence[SubdomainStats]) -> Iterator[Block]:
    first = splits[0]

    def table(title: str, header: Sequence[str], cells: Any, **layout: int) -> Table:
        groups = [
            [
                ["" if number else found.split, name, *cells(group)]
                for number, (name, group) in enumerate(found.whole.parts.items())
            ]
            for found in splits
        ]
        return Table(
            f"{first.axis} on {first.dataset}: {title}", ["split", "subdomain", *header], groups, keys=2, **layout
        )

    if first.by:
        inner = list(next(iter(first.whole.parts.values())).parts)
        yield table(
            f"the share of each {first.by}",
            ["count", *inner],
            lambda group: [f"{group.count:,}", *(_shown(part.share, ".1%") for part in group.parts.values())],
            text=2,
        )
        if (association := first.association) is not None:
            verdict = "nearly independent" if association < 0.1 else "linked" if association < 0.3 else "confounded"
            said = f"The axes are {verdict}: Cramér's V is {association:.2f} in the {first.split} split."
            if association >= 0.1:
                said += f" A gap on one may come from the other; {first.axis}+{first.by} separates them."
            yield said
        return
    yield table(
        "examples",
        ["rule", "count", "share"],
        lambda group: [group.rule, f"{group.count:,}", _shown(group.share, ".1%")],
        text=3,
        wraps=2,
    )
    yield table("means", _HEADINGS, lambda group: [_shown(group.means[name], ".2f") for name in MEASURES], text=2)
    for found in splits:
        if outside := found.whole.count - sum(group.count for group in found.whole.parts.values()):
            yield f"{outside:,} of the {found.whole.count:,} examples of the {found.split} split are in no subdomain."


def _shown(value: float | None, format: str) -> str:
    return "-" if value is None else f"{value:{format}}"
