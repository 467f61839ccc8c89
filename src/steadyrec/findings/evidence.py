"""A campaign's evidence in plain words. Each figure can be checked against the ratings."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from steadyrec.data import Scale
from steadyrec.scan.results import Campaign


def evidence(facts: Mapping[str, Any], campaign: Campaign, scale: Scale) -> str:
    """Such as "47 accounts, 44 of them new, gave 5 stars between 3 and 9 March 2024; the other 61 raters average 2.4."

    A sentence for each sign follows.
    """
    summary = f"{_who(facts)} gave {_votes(facts, scale)}{_when(facts)}; {_others(facts, scale)}."
    signs = (sign for sign in campaign.signs if campaign.sentences.get(sign))
    return " ".join([summary, *(f"{sign[:1].upper()}{sign[1:]}: {campaign.sentences[sign]}." for sign in signs)])


def _who(facts: Mapping[str, Any]) -> str:
    accounts, new = facts["accounts"], facts["new_accounts"]
    if accounts == 1:
        return "1 new account" if new else "1 account"
    if new is None:
        return f"{accounts:,} accounts"
    return f"{accounts:,} accounts, {'all' if new == accounts else f'{new:,}' if new else 'none'} of them new,"


def _votes(facts: Mapping[str, Any], scale: Scale) -> str:
    lowest, highest = facts["lowest"], facts["highest"]
    in_stars = scale.high == 5 and 0 <= scale.low <= 1
    if lowest == highest:
        return f"{lowest:g} star{'' if lowest == 1 else 's'}" if in_stars else f"a rating of {lowest:g}"
    votes = f"{lowest:g} to {highest:g} stars" if in_stars else f"ratings from {lowest:g} to {highest:g}"
    return f"{votes} (average {_average(facts['mean'], scale)})"


def _when(facts: Mapping[str, Any]) -> str:
    if facts["first"] is None:
        return ""
    return f" {period(facts['first'], facts['last'])}" + (
        f" ({facts['undated']:,} undated)" if facts["undated"] else ""
    )


def period(first: datetime, last: datetime) -> str:
    end = f"{last.day} {last:%B %Y}"
    if first.date() == last.date():
        return f"on {end}"
    rest = f" {first:%B %Y}" if first.year != last.year else f" {first:%B}" if first.month != last.month else ""
    return f"between {first.day}{rest} and {end}"


def _others(facts: Mapping[str, Any], scale: Scale) -> str:
    if not facts["other_raters"]:
        return "nobody else rated it"
    average = _average(facts["other_mean"], scale)
    if facts["other_raters"] == 1:
        return f"the only other rater gave {average}"
    return f"the other {facts['other_raters']:,} raters average {average}"


def _average(value: float, scale: Scale) -> str:
    return f"{value:z.{1 if scale.star >= 0.5 else 2}f}"
