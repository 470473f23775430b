"""Reads the rows that `--train-on` asks for."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from math import prod

from subbench.core.design import BALANCED, CONTROL, TrainingSet
from subbench.core.errors import SubbenchError, did_you_mean

_SHARE = r"\s*(?:\d+\.?\d*|\.\d+)\s*%?\s*"
_FIXED_SHARES = re.compile(rf"(?P<subdomain>.+?)=(?P<shares>{_SHARE}(?:/{_SHARE})*)(?:,|$)", re.S)


def parse_rows(specs: Sequence[str], axis: str, subdomains: Sequence[str], large: Sequence[str]) -> list[TrainingSet]:
    """Return each row once. `large` are the `subdomains` that have enough examples for a part in `balanced`."""
    rows: dict[str, TrainingSet] = {}
    for spec in specs:
        for row in _parse_spec(spec.strip(), axis, subdomains, large):
            rows.setdefault(row.name, row)
    return list(rows.values())


def count_rows(spec: str) -> int:
    """Count the rows of a spec whose axis is not fitted yet."""
    return prod(len(part["shares"].split("/")) for part in _FIXED_SHARES.finditer(spec))


def _parse_spec(spec: str, axis: str, subdomains: Sequence[str], large: Sequence[str]) -> list[TrainingSet]:
    if spec in subdomains:  # First, since a category of the user's data may have any name.
        return [TrainingSet.of_subdomain(spec)]
    if spec == CONTROL.name:
        return [CONTROL]
    if spec == BALANCED:
        return [TrainingSet(BALANCED, "mixture", {name: 1 / len(large) for name in large})]
    if "=" not in spec:
        raise _unknown_subdomain(spec, axis, [*subdomains, CONTROL.name, BALANCED])

    parts = list(_FIXED_SHARES.finditer(spec))
    if "".join(part[0] for part in parts) != spec:
        example = subdomains[-1]
        raise SubbenchError(
            f"Can't read --train-on {spec}. Write shares from 0 to 1, as in {example}=0.05 or {example}=0/0.05/0.25."
        )
    choices: dict[str, list[Decimal]] = {}
    for part in parts:
        subdomain = part["subdomain"].strip()
        if subdomain not in subdomains:
            raise _unknown_subdomain(subdomain, axis, subdomains)
        if subdomain in choices:
            raise SubbenchError(f"--train-on {spec} names '{subdomain}' twice. For several shares, write 0.05/0.25.")
        choices[subdomain] = [_parse_share(text) for text in part["shares"].split("/")]
    return [_mixture(dict(zip(choices, shares, strict=True)), subdomains) for shares in product(*choices.values())]


def _parse_share(text: str) -> Decimal:
    text = text.strip()
    return Decimal(text.removesuffix("%")) / 100 if text.endswith("%") else Decimal(text)


def _mixture(shares: dict[str, Decimal], subdomains: Sequence[str]) -> TrainingSet:
    name = ",".join(f"{subdomain}={share.normalize():f}" for subdomain, share in shares.items())
    total = sum(shares.values())
    if total > 1:
        raise SubbenchError(f"The shares of --train-on {name} come to over 1. A share is a fraction, such as 0.05.")
    if total < 1 and len(shares) == len(subdomains):
        raise SubbenchError(f"The shares of --train-on {name} come to under 1, and no subdomain is left for the rest.")
    return TrainingSet(name, "mixture", {subdomain: float(share) for subdomain, share in shares.items()})


def _unknown_subdomain(name: str, axis: str, known: Sequence[str]) -> SubbenchError:
    advice = did_you_mean(name, known) or f" It takes: {', '.join(known)}."
    return SubbenchError(f"--train-on: the axis '{axis}' has no subdomain '{name}'.{advice}")
