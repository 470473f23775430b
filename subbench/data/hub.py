"""Datasets on the Hugging Face hub."""

from subbench.core.errors import SubbenchError, cause
from subbench.core.example import Example
from subbench.core.files import cache_folder, whole
from subbench.core.fingerprint import digest
from subbench.data.squad import from_records

HUB_TIMEOUT = 10


def read_hub(repository: str, split: str, advice: str) -> list[Example]:
    """A split that never changes. Our own copy spares later runs the network and the import of `datasets`."""
    import pyarrow.parquet as pq

    copy = cache_folder() / "datasets" / f"{digest(repository, split)}.parquet"
    if not copy.exists():
        from huggingface_hub import constants, dataset_info

        try:
            if not constants.HF_HUB_OFFLINE:
                dataset_info(repository, timeout=HUB_TIMEOUT)  # Fails at once, where `datasets` would keep trying.
            import datasets

            table = datasets.load_dataset(repository, split=split).data.table
        except Exception as error:
            raise SubbenchError(
                f"Can't download the dataset '{repository}' from the Hugging Face hub ({cause(error)}). "
                f"Check your network connection{advice}."
            ) from error
        with whole(copy) as draft:
            pq.write_table(table, draft)
    return from_records(pq.ParquetFile(copy).read().to_pylist())
