"""Reads a checkpoint folder with transformers."""

from collections.abc import Iterator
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
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def load_tokenizer(folder: Path, trusted: bool = False) -> Any:
    tokenizer = _load(transformers.AutoTokenizer, folder, "tokenizer", trusted)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise SubbenchError("Its tokenizer gives no character offsets. Use a checkpoint with a tokenizer.json.")
    # Without its files, transformers makes up a tokenizer that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise SubbenchError(f"{folder} has no tokenizer files. Save the tokenizer there with save_pretrained.")
    return tokenizer


def load_config(folder: Path, trusted: bool = False) -> Any:
    """The configuration, if it is that of an encoder that can have a span head."""
    config = _load(transformers.AutoConfig, folder, "config.json", trusted)
    own_head = trusted and "AutoModelForQuestionAnswering" in getattr(config, "auto_map", ())
    if config.is_encoder_decoder or not (own_head or type(config) in transformers.MODEL_FOR_QUESTION_ANSWERING_MAPPING):
        raise SubbenchError(
            f"'{config.model_type}' is no encoder for extractive QA. Use one such as bert-base-uncased."
        )
    config.num_labels = 2  # A classifier's checkpoint would set the span head's width.
    return config


def load_model(folder: Path, max_length: int, trusted: bool = False) -> tuple[Any, set[str]]:
    """The stock QA model in fp32, and the names of the parameters that the checkpoint lacks."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # What the checkpoint lacks is the same in every worker.
        model, info = load_weights(
            transformers.AutoModelForQuestionAnswering,
            folder,
            trusted,
            config=load_config(folder, trusted),
            output_loading_info=True,
            ignore_mismatched_sizes=True,
        )
    new = set(info["missing_keys"]) | {name for name, *_ in info["mismatched_keys"]}
    lacking = sorted(name for name in new if name.startswith(f"{model.base_model_prefix}.") and "pooler" not in name)
    if lacking:
        raise SubbenchError(
            f"Its weights don't fit its config.json: {len(lacking)} are missing or of another shape, such as "
            f"{lacking[0]}. Save it again with save_pretrained."
        )
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if isinstance(table, torch.nn.Embedding):
        limit = table.num_embeddings - (0 if table.padding_idx is None else table.padding_idx + 1)
        if max_length > limit:
            raise SubbenchError(f"It reads at most {limit} tokens, not {max_length}. Give --max-length {limit}.")
    return model, new


def load_weights(auto: Any, folder: Path, trusted: bool = False, **arguments: Any) -> Any:
    """`auto.from_pretrained`, in fp32 unless a `dtype` is given. Only if `trusted` does the checkpoint's code run."""
    # On a GPU, transformers would fetch kernels from the hub and run them.
    return _load(auto, folder, "weights", trusted, **{"dtype": torch.float32, "use_kernels": False, **arguments})


def _load(auto: Any, folder: Path, what: str, trusted: bool, **arguments: Any) -> Any:
    try:
        with quietly():
            return auto.from_pretrained(folder, trust_remote_code=trusted, **arguments)
    except Exception as error:
        if not trusted and "trust_remote_code" in str(error):
            raise SubbenchError(
                "It comes with Python code of its own. If you have read and trust that, add --trust-remote-code."
            ) from error
        raise SubbenchError(f"Can't load its {what} from {folder} ({cause_of(error)})") from error
