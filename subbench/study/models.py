"""Turns a study's `--model` values into models that are ready to be given to workers."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from os import PathLike, fspath

from subbench.core.contracts import Model, Setup
from subbench.core.errors import SubbenchError
from subbench.core.example import Example
from subbench.core.hashing import digest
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


def resolve_model(registry: Registry, wanted: object) -> LabelledModel:
    """Every model takes `label=`, which names it in results and has no effect on them."""
    wanted = fspath(wanted) if isinstance(wanted, PathLike) else wanted
    name, options = parse_spec(wanted) if isinstance(wanted, str) else (wanted, {})
    label = options.pop("label", "")
    model = registry.build("model", name, options)
    return LabelledModel(label or spec_of(model), model)


def prepare_model(entry: LabelledModel, setup: Setup, trains: bool) -> tuple[Model, ModelRecord]:
    with component_errors("model", entry.model):
        model = entry.model.prepare(setup) if hasattr(entry.model, "prepare") else entry.model
        key = component_identity("model", model, model.fingerprint())
    if not trains and not getattr(model, "fine_tuned", True):
        raise SubbenchError(
            f"The model '{entry.name}' is not fine-tuned for question answering, so its answers would be noise. "
            "Train it with `subbench run`, or give a checkpoint such as deepset/roberta-base-squad2."
        )
    options = mask_secret_options(option_values(model))
    fine_tuned = bool(getattr(model, "fine_tuned", False))
    origin = entry.model.origin if isinstance(entry.model, PredictionsModel) else spec_of(entry.model)
    return model, ModelRecord(entry.name, key, options, fine_tuned, origin=digest(key, origin))


def default_recipe(splits: Splits, trains: bool) -> Recipe:
    """The paper's, fitted to the data. In another language, the same answers take another number of tokens."""
    learnt = (splits.train if trains else splits.test).given
    judged = [learnt, splits.test.given] if trains and splits.fit_on_test else [learnt]
    cap = max(Recipe().max_answer_length, *map(_answer_tokens, judged))
    return Recipe(max_answer_length=cap, abstain=not all(example.answers for example in learnt))


def _answer_tokens(examples: Sequence[Example]) -> int:
    """Room for the 99th percentile of the answers: a cap must not hide the long ones."""
    lengths = sorted(count_words(e.answers[0].text, e.language) for e in examples if e.answers)
    return ceil(_TOKENS_PER_WORD * lengths[ceil(0.99 * len(lengths)) - 1]) if lengths else 0
