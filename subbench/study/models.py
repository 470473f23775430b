"""Turns a study's `--model` values into models that are ready to be given to workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from os import PathLike, fspath

from subbench.core.contracts import Model, Setup
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.function_components import wrap_function
from subbench.core.hashing import digest
from subbench.core.optional_members import ModelDefaults, with_defaults
from subbench.core.options import option_values
from subbench.core.recipe import Recipe
from subbench.core.specs import mask_secret_options, parse_spec, spec_of
from subbench.core.text import count_words
from subbench.registry.identity.component import component_identity
from subbench.registry.plugin_errors import component_errors
from subbench.registry.registry import Registry
from subbench.store.records import ModelRecord
from subbench.study.predictions_model import PredictionsModel
from subbench.study.splits import Splits

_TOKENS_PER_WORD = 1.5


@dataclass(frozen=True)
class LabelledModel:
    """A model, and the name that it has in results."""

    name: str
    model: Model


@dataclass(frozen=True)
class PreparedModel:
    """A model that has the study's recipe and a pinned version, with what the store keeps about it."""

    model: Model
    record: ModelRecord


def resolve_model(registry: Registry, spec: object) -> LabelledModel:
    """Look a model up. Every spec takes `label=`, which names the model in results and has no effect on them."""
    if isinstance(spec, PathLike):
        spec = fspath(spec)
    name, options = parse_spec(spec) if isinstance(spec, str) else (spec, {})
    label = options.pop("label", "")
    model = registry.build("model", wrap_function("model", name), options)
    return LabelledModel(label or spec_of(model), model)


def prepare_model(labelled: LabelledModel, setup: Setup, trains: bool) -> PreparedModel:
    with component_errors("model", labelled.model):
        model = with_defaults(labelled.model, ModelDefaults).prepare(setup)
        key = component_identity("model", model, model.fingerprint())
    fine_tuned = with_defaults(model, ModelDefaults).fine_tuned
    if not trains and fine_tuned is not None and not fine_tuned:
        raise SubbenchError(
            f"The model '{labelled.name}' is not fine-tuned for question answering, so its answers would be noise. "
            "Train it with `subbench run`, or give a checkpoint such as deepset/roberta-base-squad2."
        )
    origin = spec_of(labelled.model)
    family = None
    if isinstance(model, PredictionsModel):
        origin = model.origin
        family = model.family
    options = mask_secret_options(option_values(model))
    return PreparedModel(model, ModelRecord(labelled.name, key, options, bool(fine_tuned), digest(key, origin), family))


def default_recipe(splits: Splits, trains: bool) -> Recipe:
    """Fit the paper's recipe to the data: whether a model may abstain, and how long an answer may be.

    `eval` trains nothing, so it looks at the test split to decide both.
    """
    examples = (splits.train if trains else splits.test).in_file_order
    longest_answer = max(Recipe().max_answer_length, _count_answer_tokens(examples))
    if trains and splits.why_fit_on_test:  # In another language, the same answers take another number of tokens.
        longest_answer = max(longest_answer, _count_answer_tokens(splits.test.in_file_order))
    has_unanswerable = not all(example.answers for example in examples)
    return Recipe(max_answer_length=longest_answer, abstain=has_unanswerable)


def _count_answer_tokens(examples: Sequence[Example]) -> int:
    """Estimate the tokens of the 99th percentile of the answers, since a cap must not hide the long ones."""
    lengths = sorted(count_words(example.answers[0].text, example.language) for example in examples if example.answers)
    if not lengths:
        return 0
    return ceil(_TOKENS_PER_WORD * lengths[ceil(0.99 * len(lengths)) - 1])
