"""Works out which two entries `subbench compare` is asked about."""

from collections.abc import Sequence
from itertools import product

from subbench.analysis.compare import Entry
from subbench.analysis.filter_studies import match_names
from subbench.analysis.loaded_study import LoadedStudy
from subbench.core.errors import SubbenchError
from subbench.core.wording import join_words

_MOST_LISTED = 8


def choose_pairs(
    studies: Sequence[LoadedStudy], models: Sequence[str], datasets: Sequence[str]
) -> list[tuple[Entry, Entry]]:
    """Return the first and the second entry, once for each test set that both have.

    Two `models` or two `datasets` say which is which. Without those, there must be just two entries, and the older
    is the first.
    """
    if len(models) > 2 or len(datasets) > 2:
        raise SubbenchError("compare takes two entries. Give --model twice, or --dataset twice.")
    entries = _list_entries(studies)
    firsts = _narrow(entries, models[:1], datasets[:1])
    seconds = _narrow(entries, models[-1:], datasets[-1:])
    if firsts == seconds:
        if len(firsts) == 1:
            raise SubbenchError(
                f"compare takes two entries, and only {_describe(firsts)} fits. To compare two rows of one model, "
                "run each --train-on with a label of its own, as in --model baseline:label=before."
            )
        if len(firsts) != 2:
            raise SubbenchError(
                f"compare takes two entries, and {len(firsts):,} fit: {_describe(firsts)}. Name two, as in "
                "--model before --model after. If they share a name, give --dataset twice, or --older."
            )
        firsts, seconds = firsts[:1], seconds[1:]
    pairs = [(first, second) for first, second in product(firsts, seconds) if first != second]
    comparable = [(first, second) for first, second in pairs if first.study.record.test == second.study.record.test]
    if not comparable:
        raise SubbenchError(
            f"Can't compare {_describe(firsts)} with {_describe(seconds)}: their test examples differ. "
            "Run both with the same --test and --eval-size."
        )
    return comparable


def _list_entries(studies: Sequence[LoadedStudy]) -> list[Entry]:
    """Return each model that has a finished cell, in the order in which they were last run."""
    entries = []
    for study in studies:
        finished = {cell.model for cell in study.record.cells if cell.key in study.cells}
        entries += [Entry(study, model) for model in study.record.models if model.name in finished]
    return sorted(entries, key=_last_run)


def _last_run(entry: Entry) -> str:
    records = [source.record for source in entry.study.sources]
    return max(record.created for record in records if entry.model.key in (model.key for model in record.models))


def _narrow(entries: Sequence[Entry], models: Sequence[str], datasets: Sequence[str]) -> list[Entry]:
    model_names = match_names("model", models, (entry.model.name for entry in entries))
    if any(name in model_names for name in models):  # A full name means that entry alone, and not its older results.
        model_names = set(models)
    dataset_names = match_names("dataset", datasets, (entry.study.record.dataset for entry in entries))
    return [
        entry for entry in entries if entry.model.name in model_names and entry.study.record.dataset in dataset_names
    ]


def _describe(entries: Sequence[Entry]) -> str:
    names = [f"'{entry.model.name}' on {entry.study.record.dataset}" for entry in entries[:_MOST_LISTED]]
    if len(entries) > _MOST_LISTED:
        names.append("others")
    return join_words(names) or "nothing"
