"""Brings a study that an earlier release wrote up to date as it is read. The file stays as it is."""

from dataclasses import asdict
from typing import Any

from subbench.core.design import CONTROL, Design, Subdomain, TrainingSet
from subbench.core.specs import split_crossing
from subbench.store.records import StudyRecord


def fits_format_1(study: StudyRecord) -> bool:
    """Tell whether a release that knows nothing of designs would read the study rightly."""
    content = asdict(study)
    return all(axis["design"] == asdict(_infer_design(axis, content)) for axis in content["axes"])


def upgrade_study(study: dict[str, Any]) -> dict[str, Any]:
    """Add to a study's JSON what it lacks."""
    for axis in study["axes"]:
        if "design" not in axis:
            axis["design"] = asdict(_infer_design(axis, study))
    if study["train"] and not study.get("f1"):
        study["f1"] = next((metric["key"] for metric in study["metrics"] if metric["name"] == "f1"), None)
    return study


def _infer_design(axis: dict[str, Any], study: dict[str, Any]) -> Design:
    """Work the design out from the cells. Such a study trained on each subdomain, and perhaps on the control."""
    columns = [Subdomain(name, _infer_levels(axis["name"], name)) for name in axis["subdomains"]]
    if study["train"] is None:
        return Design.without_training(columns)
    cells = [cell for cell in study["cells"] if cell["axis"] == axis["name"]]
    rows = [TrainingSet.of_subdomain(column.name) for column in columns]
    if any(cell["trained_on"] == CONTROL.name for cell in cells):
        rows.append(CONTROL)
    return Design(rows, columns, sorted({cell["size"] for cell in cells}))


def _infer_levels(axis: str, subdomain: str) -> dict[str, str]:
    """Undo the joining of a crossing's names. Where a level holds a plus itself, the crossing counts as one factor."""
    factors = split_crossing(axis)
    levels = subdomain.split("+")
    if len(factors) == len(levels):
        return dict(zip(factors, levels, strict=True))
    return {axis: subdomain}
