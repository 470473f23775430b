"""Downloads checkpoints from the Hugging Face hub, and makes do with the cache when the hub is out of reach."""

from pathlib import Path
from typing import Any

from subbench.builtin.models.checkpoint_files import (
    CONFIG_FILE,
    has_weights_and_tokenizer,
    select_weight_files,
    small_file_suffixes,
)
from subbench.core.errors import SubbenchError, cause_of
from subbench.data.download import TIMEOUT
from subbench.data.hub import is_not_found


def download_config(hub_id: str, revision: str | None) -> Path:
    """Return the checkpoint's config.json, which lies in a folder that is named for its commit."""
    from huggingface_hub import hf_hub_download

    hub_error = None
    try:
        _list_hub_files(hub_id, revision)
    except Exception as error:
        hub_error = error
    try:
        return Path(hf_hub_download(hub_id, CONFIG_FILE, revision=revision, local_files_only=hub_error is not None))
    except Exception as error:
        raise _explain_failure(hub_id, hub_error or error) from error


def download_checkpoint(hub_id: str, commit: str, *, with_weights: bool, with_code: bool) -> Path:
    """Fetch whatever the cache lacks, and return the checkpoint's folder there."""
    from huggingface_hub import hf_hub_download

    try:
        weight_files = select_weight_files(_list_hub_files(hub_id, commit))
        folder = _download_small_files(hub_id, commit, with_code)
        if with_weights:
            # `snapshot_download` works in threads, so Ctrl-C would wait for gigabytes to arrive.
            for file_name in weight_files:
                hf_hub_download(hub_id, file_name, revision=commit)
    except Exception as error:
        cached_folder = find_whole_copy(hub_id, commit)
        if cached_folder is None:
            raise _explain_failure(hub_id, error) from error
        return cached_folder
    if not weight_files:
        raise SubbenchError("It has no PyTorch weights on the hub. Choose a checkpoint that has.")
    return folder


def find_whole_copy(hub_id: str, commit: str) -> Path | None:
    """Return the checkpoint's folder in the cache, if that has enough to load it. The hub is not asked."""
    from huggingface_hub import try_to_load_from_cache

    config_file = try_to_load_from_cache(hub_id, CONFIG_FILE, revision=commit)
    if not isinstance(config_file, str):
        return None
    folder = Path(config_file).parent
    return folder if has_weights_and_tokenizer(folder) else None


def _list_hub_files(hub_id: str, revision: str | None) -> list[str]:
    """With no network this fails at once, whereas a download would keep trying for half a minute."""
    from huggingface_hub import model_info

    files = model_info(hub_id, revision=revision, timeout=TIMEOUT).siblings or ()
    return [file.rfilename for file in files if "/" not in file.rfilename]


def _download_small_files(hub_id: str, commit: str, with_code: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    class HiddenBar(tqdm):
        """The usual bar would be drawn in every run, even in a log and with nothing to fetch."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})  # type: ignore[no-untyped-call]

    folder = snapshot_download(
        hub_id,
        revision=commit,
        allow_patterns=[f"*{suffix}" for suffix in small_file_suffixes(with_code)],
        ignore_patterns=["*/*", ".*"],
        tqdm_class=HiddenBar,
    )
    return Path(folder)


def _explain_failure(hub_id: str, error: Exception) -> SubbenchError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RevisionNotFoundError

    if isinstance(error, GatedRepoError):
        return SubbenchError(f"The model '{hub_id}' is gated. Accept its terms on the hub, then run `hf auth login`.")
    if isinstance(error, RevisionNotFoundError):
        return SubbenchError(f"The model '{hub_id}' has no such revision. Give a branch, a tag or a commit.")
    if isinstance(error, HFValidationError) or is_not_found(error):
        return SubbenchError(
            f"There is no model '{hub_id}': not in `subbench list`, not as a folder, and not on the Hugging Face "
            "hub. Check the spelling; for a private model, run `hf auth login`."
        )
    return SubbenchError(
        f"Can't download the model '{hub_id}' from the Hugging Face hub ({cause_of(error)}). "
        "Check your network connection, or give a local folder."
    )
