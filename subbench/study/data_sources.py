"""Decides, from --dataset, --train and --test, where each split comes from."""

from dataclasses import dataclass, replace

from subbench.core.contracts import Dataset, Split
from subbench.core.errors import SubbenchError
from subbench.core.optional_members import DatasetDefaults, with_defaults
from subbench.core.options import flag_name, options_of
from subbench.core.specs import spec_of
from subbench.data.user_datasets import UserDataset
from subbench.registry.registry import Registry
from subbench.study.settings import Settings

_DEFAULT_DATASET = "squad"


@dataclass(frozen=True)
class DataSources:
    """`train` is None if there is no training split. `test` is None if the test split is to be held out of `train`."""

    train: Dataset | None
    test: Dataset | None

    @property
    def datasets(self) -> list[Dataset]:
        return [dataset for dataset in (self.train, self.test) if dataset is not None]


def choose_sources(registry: Registry, settings: Settings) -> DataSources:
    dataset, train, test = _resolve_datasets(registry, settings)
    if train is not None and not has_split(train, "train"):
        raise SubbenchError(f"The dataset '{train.name}' has no training split. Give it as --test.")
    if dataset is None and test is None:
        return DataSources(train, None)

    can_train_on_dataset = has_split(dataset, "train")
    if test is None and has_split(dataset, "test"):
        test = dataset
    elif test is None and (settings.verb == "eval" or train is not None):
        # With nothing to train, or other data to train on, all of a file is the test.
        test = dataset
        can_train_on_dataset = False
    if train is None and can_train_on_dataset:
        train = dataset
    if train is None and settings.trains:
        raise SubbenchError(
            f"There is nothing to train on: '{spec_of(test)}' is only a test. Add --train squad, "
            "or use `subbench eval`."
        )
    return DataSources(train, test)


def has_split(dataset: Dataset | None, split: Split) -> bool:
    return dataset is not None and split in with_defaults(dataset, DatasetDefaults).splits


def _resolve_datasets(registry: Registry, settings: Settings) -> list[Dataset | None]:
    """Look up --dataset, --train and --test, and give the user's own data the flags that are meant for it."""
    specs = [settings.dataset, settings.train, settings.test]
    if all(spec is None for spec in specs):
        specs[0] = _DEFAULT_DATASET
    datasets = [None if spec is None else registry.resolve("dataset", spec) for spec in specs]
    flags = {name: getattr(settings, name) for name in options_of(UserDataset) if getattr(settings, name)}
    if not any(isinstance(dataset, UserDataset) for dataset in datasets):
        unused = [name for name in flags if not (name == "encoding" and settings.predictions)]
        if unused:
            raise SubbenchError(f"{flag_name(unused[0])} is for your own data, and none is given. Leave it out.")
    for index, dataset in enumerate(datasets):
        if isinstance(dataset, UserDataset):  # An option in its spec comes before the flag.
            datasets[index] = replace(dataset, **{name: getattr(dataset, name) or flags[name] for name in flags})
    return datasets
