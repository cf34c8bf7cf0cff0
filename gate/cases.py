"""A commitment as the gate judges it."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from policy import Commitment


class Case(NamedTuple):
    commitment: Commitment
    demo: bool
    terms: Mapping[str, str]  # all that a rule can name
    digest: str  # of the exact terms. Stored logs hold it, so how it is made never changes.


def case_of(commitment: Commitment, demo: bool) -> Case:
    terms = commitment.all_terms()
    pairs = ", ".join([f"({name!a}, {terms[name]!a})" for name in sorted(terms)])
    spelt = f"({commitment.kind!a}, {commitment.amount.minor}, {demo}, [{pairs}])"
    return Case(commitment, demo, terms, hashlib.sha256(spelt.encode()).hexdigest()[:32])
