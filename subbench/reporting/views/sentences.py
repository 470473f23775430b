"""Explains gaps, intervals, subdomains and recipes in sentences."""

from collections.abc import Iterable, Iterator
from math import isnan

from subbench.analysis.document_clusters import Documents
from subbench.analysis.matrix import Matrix
from subbench.analysis.verdicts import UNDERTRAINED_F1, Finding, is_undertrained, judge_gap, negligible_within
from subbench.core.design import ALL
from subbench.core.specs import format_value
from subbench.core.wording import plural
from subbench.reporting.views.numbers import choose_decimals, format_ends, format_score
from subbench.store.group_numbers import BUILT_IN_GROUPINGS
from subbench.store.records import ModelRecord

_OPTION_WORDS = {"max_length": "window length"}


def explain_gap(matrix: Matrix, subject: str = "the model") -> str:
    """Say what the gap is, and what its interval allows. The text is empty if the matrix has no gap."""
    finding = judge_gap(matrix)
    if finding is None:
        return ""
    gap = format_score(finding.gap.value, matrix.metric)
    if finding.between:
        sentences = [_compare_best_with_worst(matrix, subject, finding.between), f"The gap is {gap}."]
    else:
        meaning = f"The gap, {gap}, is what it loses on examples of a kind that it was not trained on."
        sentences = [_compare_in_with_out(matrix, subject), meaning]
    if matrix.axis.matched_on:
        sentences.append(
            f"The subdomains have the same make-up on {matrix.axis.matched_on}, so no part of it is due to that."
        )
    if matrix.metric.sign < 0:
        sentences.append("Lower is better here, so a loss is a negative gap.")
    sentences.append(_explain_verdict(matrix, finding))
    return " ".join(sentences)


def _compare_best_with_worst(matrix: Matrix, subject: str, subdomains: tuple[str, str]) -> str:
    scores = {place.tested_on: format_score(entry.value, matrix.metric) for place, entry in matrix.entries.items()}
    best, worst = subdomains
    return f"By {matrix.metric.name}, {subject} scores {scores[best]} on {best} and {scores[worst]} on {worst}."


def _compare_in_with_out(matrix: Matrix, subject: str) -> str:
    assert matrix.in_subdomain and matrix.out_of_subdomain
    inside = format_score(matrix.in_subdomain.value, matrix.metric)
    outside = format_score(matrix.out_of_subdomain.value, matrix.metric)
    others = "the other" if len(matrix.axis.subdomains) == 2 else "the others"
    return (
        f"Trained on {plural(matrix.size, 'example')} of one subdomain, {subject} averages "
        f"{inside} {matrix.metric.name} on that subdomain and {outside} on {others}."
    )


def _explain_verdict(matrix: Matrix, finding: Finding) -> str:
    if is_undertrained(matrix):
        return f"But under {UNDERTRAINED_F1} F1 it is undertrained, and the gap says little. Raise --sizes."
    low, high = finding.interval
    if low is None or high is None:
        if isnan(finding.gap.between_documents.value):
            return "It has no interval: a subdomain's test examples all come from one document."
        return "It has no interval: the scores don't vary, and the metric's range doesn't say how far they could."

    low_text, high_text = format_ends(low, high, choose_decimals(matrix.metric))
    interval = f"Its 95% interval, {low_text} to {high_text},"
    if finding.verdict is None:
        return f"{interval} covers the test sample only. One seed earns no verdict: raise --seeds."
    if finding.verdict == "gap":
        return f"{interval} leaves out zero: there is a gap."
    if finding.verdict == "negligible":
        return f"{interval} lies within {negligible_within(matrix.metric):g} of zero, so it is negligible."
    if low > 0 or high < 0:
        return f"{interval} shows a gain where a loss was sought, so it is unclear. Check the axis and the samples."
    return f"{interval} allows both a gap and none, so it is unclear. {_suggest_more_data(matrix, finding)}"


def _suggest_more_data(matrix: Matrix, finding: Finding) -> str:
    if finding.needs_seeds:
        return "More seeds would help more than more test examples."
    if matrix.trained:
        return "More test examples would help more than more seeds."
    return "More test examples would help."


def explain_intervals(matrix: Matrix, has_one_seed: bool) -> str:
    """Say what the intervals cover. `has_one_seed` tells whether any number that this explains has only one seed."""
    documents = describe_documents(matrix.columns.documents)
    if matrix.columns.documents.count < 2:
        return f"There are no intervals: the test examples come from {documents}. Try --group-by example."
    sources = "between seeds and between test documents" if matrix.trained else "between test documents"
    explanation = f"± or brackets give the 95% interval, from the variance {sources}, here {documents}."
    if has_one_seed and matrix.trained:
        explanation += " With one seed, it covers the test sample only."
    return explanation


def describe_documents(documents: Documents) -> str:
    """Say how many test documents there are, as in "48 titles" or "12 values of topic"."""
    if documents.unit in BUILT_IN_GROUPINGS:
        return plural(documents.count, documents.unit)
    return f"{plural(documents.count, 'value')} of {documents.unit}"


def describe_subdomains(matrix: Matrix) -> Iterator[str]:
    """Yield sentences on how many test examples each subdomain has, and how many are in none."""
    axis = matrix.axis
    if not axis.name:
        return
    counts = matrix.columns.counts
    parts = [f"{counts[name]:,} {name} ({rule})" for name, rule in axis.subdomains.items()]
    yield f"Of the {counts[ALL]:,} test examples, {axis.name} has {', '.join(parts)}."
    outside = counts[ALL] - sum(counts[name] for name in axis.subdomains)
    if outside:
        too_small = ", or in one that is too small to train on" if matrix.trained else ""
        too_small += ", or unlike some subdomain" if axis.matched_on else ""
        yield f"Counted only in {ALL}: {plural(outside, 'test example')} in no subdomain of {axis.name}{too_small}."


def describe_recipe(model: ModelRecord, options: Iterable[str]) -> str:
    """List the model's values of these options, as in "epochs 2, batch size 16". Those that it lacks are left out."""
    parts = []
    for option in options:
        value = model.options.get(option)
        if value is not None:
            words = _OPTION_WORDS.get(option, option.replace("_", " "))
            parts.append(f"{words} {format_value(value)}")
    return ", ".join(parts)
