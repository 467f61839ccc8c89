"""The named rules, in the order in which they amend a case. Each protects somebody from the bare evidence."""

from steadyrec.scan.rules import (
    due,
    elders,
    established,
    fan_community,
    mild_vote,
    no_votes,
    originals,
    other_side,
    real_change,
    rush,
    shared_list,
    strangers,
    window,
)

_ORDER = (
    other_side,
    shared_list,
    window,
    elders,
    originals,
    due,
    strangers,
    real_change,
    rush,
    fan_community,
    mild_vote,
    no_votes,
    established,
)
RULES = tuple(module.RULE for module in _ORDER)
