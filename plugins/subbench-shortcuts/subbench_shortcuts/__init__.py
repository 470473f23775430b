"""Adds axes for the shortcuts that QA models take, and a relaxed metric."""

import subbench
from subbench_shortcuts.answer_type import AnswerType
from subbench_shortcuts.measures import answer_distance, contains, question_overlap


@subbench.hookimpl
def subbench_axes() -> list[subbench.Axis]:
    return [
        subbench.QuantileAxis(
            "question_overlap",
            question_overlap,
            unit="% shared",
            summary="The question's words that the context has.",
            phrase="that share {}% of their words with the passage",
        ),
        subbench.QuantileAxis(
            "answer_distance",
            answer_distance,
            labels=("near", "far"),
            unit="words between",
            summary="Words from the answer to the nearest word of the question.",
            phrase="with {} words between the answer and any word of the question",
        ),
        AnswerType(),
    ]


@subbench.hookimpl
def subbench_metrics() -> list[subbench.Metric]:
    return [subbench.FunctionMetric("contains", contains, summary="100 if a gold answer is in it, else 0.", version=1)]
