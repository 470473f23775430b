"""Says what `subbench discover` has found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from subbench.analysis.document_clusters import Documents
from subbench.core.example import Answer, Example, Missing
from subbench.core.wording import plural
from subbench.discovery.conditions import ConditionSet
from subbench.discovery.confirm import Discovery, JudgedSlice
from subbench.discovery.follow_up import FollowUp
from subbench.discovery.search import Slice
from subbench.reporting.blocks import Block, Table, TableValue
from subbench.reporting.results import Results
from subbench.reporting.views.command_line import build_command
from subbench.reporting.views.numbers import format_estimate, format_score
from subbench.reporting.views.sentences import describe_documents
from subbench.study.settings import Format

COLUMNS = (
    *("dataset", "model", "metric", "slice", "count", "score", "rest", "deficit", "low", "high", "confirmed"),
    *("cost", "search_deficit", "against", "words", "examples", "command"),
)
_EXAMPLES_SHOWN = 2
_LONGEST_QUOTATION = 120
_FEW_DOCUMENTS = 20


@dataclass(frozen=True)
class Subject:
    """What was searched. `systems` names one system or two, and `predictions` has the answers of each."""

    dataset: str
    systems: Sequence[str]
    examples: Sequence[Example]
    predictions: Sequence[Sequence[Answer]]
    documents: Documents
    conditions: ConditionSet
    plan_follow_up: Callable[[Slice], FollowUp]


def slice_results(discoveries: Sequence[Discovery], subject: Subject, notes: Sequence[str], format: Format) -> Results:
    """The rows have every slice that was put forward. The text has only those that were confirmed."""
    rows = []
    blocks: list[Block] = []
    for discovery in discoveries:
        follow_ups = {judged.slice: subject.plan_follow_up(judged.slice) for judged in discovery.confirmed}
        rows += [_make_row(judged, discovery, subject, follow_ups.get(judged.slice)) for judged in discovery.slices]
        blocks.append(_sum_up(discovery, subject))
        if discovery.confirmed:
            blocks.append(_make_table(discovery, subject))
        for number, judged in enumerate(discovery.confirmed, 1):
            blocks += _show_slice(number, judged, discovery, subject, follow_ups[judged.slice])
    return Results(COLUMNS, rows, blocks, [*_explain(discoveries, subject), *notes], format)


def _make_row(
    judged: JudgedSlice, discovery: Discovery, subject: Subject, follow_up: FollowUp | None
) -> dict[str, Any]:
    low, high = judged.deficit.interval(judged.alpha)
    return {
        "dataset": subject.dataset,
        "model": subject.systems[-1],
        "metric": discovery.outcomes.metric.name,
        "slice": judged.slice.text,
        "count": judged.slice.count,
        "score": judged.score.value,
        "rest": judged.rest.value,
        "deficit": judged.deficit.value,
        "low": low,
        "high": high,
        "confirmed": judged.confirmed,
        "cost": judged.cost,
        "search_deficit": judged.search_deficit,
        "against": subject.systems[0] if discovery.outcomes.is_comparison else None,
        "words": judged.slice.words,
        "examples": " ".join(subject.examples[index].id for index in _draw_examples(judged.slice, discovery)),
        "command": str(build_command("run", follow_up.settings)) if follow_up and follow_up.settings else None,
    }


def _sum_up(discovery: Discovery, subject: Subject) -> str:
    if discovery.obstacle:
        return f"Nothing can be confirmed: {discovery.obstacle}."
    outcomes = discovery.outcomes
    metric = outcomes.metric
    system = subject.systems[-1]
    means = [format_score(float(scores.mean()), metric) for scores in outcomes.by_system]
    overall = f"On the whole test, {system} scores {means[-1]} {metric.name}"
    overall += f", and {subject.systems[0]} {means[0]}." if outcomes.is_comparison else "."
    if not discovery.confirmed:
        if outcomes.is_comparison:
            return f"No slice is confirmed where {system} loses to {subject.systems[0]} more than elsewhere. {overall}"
        return f"No weak slice is confirmed. {overall}"

    top = discovery.confirmed[0]
    if outcomes.is_comparison:
        loss = format_score(abs(top.score.value), metric)
        return f"{system} loses most to {subject.systems[0]} on {top.slice.words}: {loss} {metric.name}. {overall}"
    score = format_score(top.score.value, metric)
    rest = format_score(top.rest.value, metric)
    return f"{system} loses most on {top.slice.words}: it scores {score} {metric.name} there, and {rest} on the rest."


def _make_table(discovery: Discovery, subject: Subject) -> Table:
    metric = discovery.outcomes.metric
    lines: list[list[TableValue]] = []
    for number, judged in enumerate(discovery.confirmed, 1):
        scores = [format_score(estimate.value, metric) for estimate in (judged.score, judged.rest)]
        deficit = format_estimate(judged.deficit, metric, alpha=judged.alpha)
        lines.append([str(number), judged.slice.text, f"{judged.slice.count:,}", *scores, deficit])
    title = f"Confirmed slices: {metric.name} of {' minus '.join(reversed(subject.systems))} on {subject.dataset}"
    return Table(
        title,
        ["", "slice", "examples", "score", "rest", "deficit"],
        [lines],
        key_columns=2,
        text_columns=2,
        wrapping_column=1,
    )


def _show_slice(
    number: int, judged: JudgedSlice, discovery: Discovery, subject: Subject, follow_up: FollowUp
) -> Iterator[Block]:
    """Yield the slice in words with its examples, and the command that follows it up."""
    yield f"Slice {number} is the {judged.slice.words}. For example:"
    speakers = ["First", "Second"] if discovery.outcomes.is_comparison else ["Predicted"]
    for index in _draw_examples(judged.slice, discovery):
        example = subject.examples[index]
        parts = [_shorten(example.question), f"Gold: {_quote(example.answer or Answer(''))}."]
        for speaker, predictions in zip(speakers, subject.predictions, strict=True):
            parts.append(f"{speaker}: {_quote(predictions[index])}.")
        yield f"- {' '.join(parts)}"
    if follow_up.settings:
        yield f"This tests whether training on more of them helps. {follow_up.caveat}".strip()
        yield build_command("run", follow_up.settings)
    else:
        yield follow_up.caveat


def _draw_examples(weak: Slice, discovery: Discovery) -> list[int]:
    """Draw at random among the slice's examples that do worse than its mean, from different documents."""
    merits = discovery.outcomes.merits
    poor = np.flatnonzero(weak.members & (merits < merits[weak.members].mean()))
    if len(poor) < _EXAMPLES_SHOWN:
        poor = np.flatnonzero(weak.members)
    shuffled = np.random.default_rng(0).permutation(poor)
    documents = discovery.halves.documents
    others = sorted(shuffled[1:], key=lambda index: documents[index] == documents[shuffled[0]])
    return [int(index) for index in (shuffled[0], *others)][:_EXAMPLES_SHOWN]


def _quote(answer: Answer) -> str:
    if isinstance(answer, Missing):
        return "(missing)"
    return f'"{_shorten(answer.text)}"' if answer.text else "(no answer)"


def _shorten(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_QUOTATION else line[:_LONGEST_QUOTATION] + "..."


def _explain(discoveries: Sequence[Discovery], subject: Subject) -> Iterator[str]:
    searches = [discovery for discovery in discoveries if not discovery.obstacle]
    documents = subject.documents
    if searches:
        proposed = sum(len(discovery.slices) for discovery in searches)
        confirmed = sum(len(discovery.confirmed) for discovery in searches)
        candidates = plural(searches[0].candidate_count, "slice")
        method = f"The search tried {candidates} on half of the {describe_documents(documents)}. "
        if not proposed:
            method += "None looked weak enough to test on the other half."
        else:
            method += f"The other half confirmed {confirmed or 'none'} of the {proposed} that looked weakest."
        if confirmed:
            method += " Scores and deficits come from that half, with 95% intervals that are widened for that number."
        yield method
        yield _list_searched(subject.conditions)
    has_few_documents = documents.count < _FEW_DOCUMENTS and documents.count < len(subject.examples)
    if has_few_documents and not any(discovery.confirmed for discovery in discoveries):
        finer = "example" if documents.unit == "passage" else "passage"
        yield (
            f"The test has only {describe_documents(documents)}. If its {finer}s have little to do with each other, "
            f"give --group-by {finer}."
        )


def _list_searched(conditions: ConditionSet) -> str:
    sentence = f"Searched: {', '.join(conditions.axis_names)}."
    if conditions.slow_axes:
        sentence += f" Slow, so searched only if --axis names it: {', '.join(conditions.slow_axes)}."
    if conditions.unusable_fields:
        sentence += f" Neither categories nor numbers, so not searched: {', '.join(conditions.unusable_fields)}."
        sentence += " For a column of codes, give --axis field:NAME:kind=category."
    return sentence
