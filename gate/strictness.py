"""Whether a change to a rule makes any verdict more lenient."""

from collections.abc import Mapping
from dataclasses import replace

from policy import Rule


def only_tightens(new: Rule, rules: Mapping[str, Rule]) -> bool:
    """Whether putting `new` among `rules` can make no verdict more lenient."""
    if new.verdict == "allow" or not new.enabled:
        return False
    # An ask rule that matches more could turn "no rule allows this" into a question.
    if new.verdict == "ask" and not any(_matches_all(rule, new.kind) for rule in rules.values()):
        return False
    old = rules.get(new.id)
    if old is None:
        return not new.approvers
    if old.limit is None or new.limit is None or (old.over is None) != (new.over is None):
        return new == old
    return new.limit <= old.limit and replace(new, over=old.over, count_over=old.count_over) == old


def loosens(new: Rule, old: Rule | None) -> bool:
    """Whether `new` allows what `old` did not, or misses or eases what `old` held back."""
    old = old if old and old.enabled else None
    if new.verdict == "allow" and new.enabled:
        return old is None or old.verdict != "allow" or _misses(old, new)
    if old is None or old.verdict == "allow":
        return False
    if new.verdict == "ask" and not (old.verdict == "ask" and {*old.approvers} <= {*new.approvers}):
        return True
    return not new.enabled or _misses(new, old)


def _misses(rule: Rule, other: Rule) -> bool:
    """Whether `rule` may pass over a commitment that `other` applies to."""
    narrower = (
        any(not {*other.when.get(term, [None])} <= {*own} for term, own in rule.when.items())
        or any(not {*own} <= {*other.unless.get(term, ())} for term, own in rule.unless.items())
        or any(own != other.between.get(term) for term, own in rule.between.items())
    )
    if narrower or rule.limit is None:
        return narrower
    if other.limit is None or (rule.over is None) != (other.over is None):
        return True
    return rule.limit > other.limit or (other.per is not None and _counts_less(rule, other))


def _counts_less(rule: Rule, other: Rule) -> bool:
    split = rule.per is None or not {*rule.per} <= {*(other.per or ())}
    shorter = rule.hours is not None and (other.hours is None or rule.hours < other.hours)
    return split or shorter or rule.automatic_only > other.automatic_only


def _matches_all(rule: Rule, kind: str) -> bool:
    return rule.kind == kind and rule.enabled and not rule.is_scoped and rule.limit is None
