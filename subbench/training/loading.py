"""Reads a checkpoint folder with transformers, and says what is wrong with one that can't be used."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import logging

from subbench.core.errors import SubbenchError, cause_of


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers, which would warn about every new head and draw over our progress."""
    verbosity = logging.get_verbosity()
    had_progress_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_progress_bars:
            logging.enable_progress_bar()


def load_tokenizer(folder: Path, trusted: bool = False) -> Any:
    """Return the checkpoint's tokenizer, which must give character offsets."""
    tokenizer = _from_pretrained(transformers.AutoTokenizer, folder, "tokenizer", trusted)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise SubbenchError("Its tokenizer gives no character offsets. Use a checkpoint with a tokenizer.json.")
    # Without its files, transformers makes up a tokenizer that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise SubbenchError(f"{folder} has no tokenizer files. Save the tokenizer there with save_pretrained.")
    return tokenizer


def load_config(folder: Path, trusted: bool = False) -> Any:
    """Return the checkpoint's configuration, which must be that of an encoder that can have a span head."""
    config = _from_pretrained(transformers.AutoConfig, folder, "config.json", trusted)
    has_stock_head = type(config) in transformers.MODEL_FOR_QUESTION_ANSWERING_MAPPING
    has_custom_head = trusted and "AutoModelForQuestionAnswering" in getattr(config, "auto_map", ())
    if config.is_encoder_decoder or not (has_stock_head or has_custom_head):
        raise SubbenchError(
            f"'{config.model_type}' is no encoder for extractive QA. Use one such as bert-base-uncased."
        )
    config.num_labels = 2  # A classifier's checkpoint would set the span head's width.
    return config


def load_model(folder: Path, max_length: int, trusted: bool = False) -> tuple[Any, set[str]]:
    """Return the stock QA model in fp32, and the names of the parameters that the checkpoint lacks."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # What the checkpoint lacks is the same in every worker.
        model, loading_info = load_weights(
            transformers.AutoModelForQuestionAnswering,
            folder,
            trusted,
            config=load_config(folder, trusted),
            output_loading_info=True,
            ignore_mismatched_sizes=True,
        )
    mismatched = {name for name, *_shapes in loading_info["mismatched_keys"]}
    new_parameters = set(loading_info["missing_keys"]) | mismatched
    _check_encoder_was_loaded(model, new_parameters)
    _check_max_length(model, max_length)
    return model, new_parameters


def load_weights(auto: Any, folder: Path, trusted: bool = False, **arguments: Any) -> Any:
    """Load a model with `auto`, a class such as `AutoModel`, in fp32 unless a `dtype` is given.

    Code that comes with the checkpoint runs only if it is `trusted`.
    """
    # With `use_kernels`, transformers would fetch GPU kernels from the hub and run them.
    arguments = {"dtype": torch.float32, "use_kernels": False, **arguments}
    return _from_pretrained(auto, folder, "weights", trusted, **arguments)


def _check_encoder_was_loaded(model: Any, new_parameters: Collection[str]) -> None:
    encoder_prefix = f"{model.base_model_prefix}."
    missing = sorted(name for name in new_parameters if name.startswith(encoder_prefix) and "pooler" not in name)
    if missing:
        raise SubbenchError(
            f"Its weights don't fit its config.json: {len(missing)} are missing or of another shape, such as "
            f"{missing[0]}. Save it again with save_pretrained."
        )


def _check_max_length(model: Any, max_length: int) -> None:
    embeddings = getattr(model.base_model, "embeddings", None)
    positions = getattr(embeddings, "position_embeddings", None)
    if not isinstance(positions, torch.nn.Embedding):
        return
    # RoBERTa numbers its positions from just after the padding's id.
    first_position = 0 if positions.padding_idx is None else positions.padding_idx + 1
    limit = positions.num_embeddings - first_position
    if max_length > limit:
        raise SubbenchError(f"It reads at most {limit} tokens, not {max_length}. Give --max-length {limit}.")


def _from_pretrained(auto_class: Any, folder: Path, part_name: str, trusted: bool, **arguments: Any) -> Any:
    try:
        with quietly():
            return auto_class.from_pretrained(folder, trust_remote_code=trusted, **arguments)
    except Exception as error:
        if not trusted and "trust_remote_code" in str(error):
            raise SubbenchError(
                "It comes with Python code of its own. If you have read and trust that, add --trust-remote-code."
            ) from error
        raise SubbenchError(f"Can't load its {part_name} from {folder} ({cause_of(error)})") from error
