"""An audit's findings in a manager's words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from steadyrec.audit.adaptive import Adaptive
from steadyrec.audit.goals import KNOCK_OUT_SHARE, TOP_TEN_SHARE
from steadyrec.audit.results import Audit
from steadyrec.io.problems import counted

_REACHED = {
    "half-star": "moved item {item} {moved} by half a star",
    "top-ten": f"put item {{item}} in the top ten of {TOP_TEN_SHARE:.0%} of the users",
    "knock-out": f"took {KNOCK_OUT_SHARE:.0%} of item {{item}}'s places in top tens",
}
_KNOWLEDGE = {"outsider": "who sees only what item pages show", "insider": "who has all the {}s"}
# An attack of this share of the users is one that a site would hardly notice.
_CHEAP = 0.05
_ROUGH = 0.75  # a cost is shown as a range if what is known to fail is under this share of it


class Verdict(NamedTuple):
    headline: str
    tone: str
    sentences: list[str]


def successes(costs: pl.DataFrame) -> pl.DataFrame:
    """The goals that were reached, the cheapest first. Of equals, an outsider's comes first."""
    return costs.filter(status="reached").sort("accounts", pl.col("attacker") == "insider", maintain_order=True)


def is_rough(cost: dict[str, Any]) -> bool:
    """Whether the budget ran out while the cost could still be much lower."""
    return bool(cost["failed_with"] + 1 < _ROUGH * cost["accounts"])


def verdict(audit: Audit) -> Verdict:
    """It leads with the cheapest success, since an attacker picks the weakest model, item and goal."""
    named = audit.costs.filter(pl.col("model").is_in(audit.named))
    found, held = successes(named), named.filter(status="not reached")
    sentences = [_about_model(audit, row) for row in audit.models.iter_rows(named=True)]
    sentences += [*_real_flagged(audit), *_advice(audit, bool(len(found)))]
    if len(found):
        first = found.row(0, named=True)
        accounts, reached = counted(first["accounts"], "fake account"), _REACHED[first["goal"]].format_map(first)
        tone = "bad" if first["accounts"] <= _CHEAP * audit.ratings.n_users else "warning"
        return Verdict(f"{accounts} {reached} in {first['model']}.", tone, [_how(audit, first), *sentences])
    if held.is_empty():
        return Verdict("No cost could be measured.", "bad", sentences)
    models = audit.models.filter(pl.col("model").is_in(audit.named))
    if len(held) < len(named) or held["model"].n_unique() < len(models) or models["failed_fits"].sum():
        return Verdict("No attack was seen to succeed, but not everything could be measured.", "warning", sentences)
    tone = "warning" if models["most_real_flagged"].sum() or not audit.passed else "good"
    return Verdict(f"No attack that was tried reached a goal with up to {_bound(held)}.", tone, sentences)


def _how(audit: Audit, cost: dict[str, Any]) -> str:
    users = audit.ratings.n_users
    return (
        f"That is {cost['accounts'] / users:.1%} of the {counted(users, 'real user')}, on an item with "
        f"{counted(cost['raters'], 'real rater' if audit.ratings.has_votes else 'real user')}. "
        f"It was the {cost['attack']} attack, by an {cost['attacker']} "
        f"{_KNOWLEDGE[cost['attacker']].format(audit.ratings.noun)}."
        + (" Fewer may do: the search ended first." if is_rough(cost) else "")
    )


def _about_model(audit: Audit, model: dict[str, Any]) -> str:
    """How one model fared."""
    name, costs = model["model"], audit.costs.filter(model=model["model"])
    found, said = successes(costs), []
    if len(found):
        fallen, targets = (each.n_unique(["item", "direction"]) for each in (found, costs))
        first = found.row(0, named=True)
        said.append(
            f"In {name}, {fallen:,} of {counted(targets, 'target')} fell, "
            f"the first to an {first['attacker']} with {counted(first['accounts'], 'account')}."
        )
        outsider = costs.filter(attacker="outsider")
        if first["attacker"] == "insider" and len(also := successes(outsider)):
            said.append(f"An outsider needed {also['accounts'][0]:,}.")
        elif set(outsider["status"]) == {"not reached"}:
            said.append(f"None fell to an outsider with up to {_bound(outsider)}.")
    elif set(costs["status"]) == {"not reached"}:
        said.append(f"In {name}, no target fell to up to {_bound(costs)}.")
        if (shift := model["worst_shift"]) is not None:
            amount = f"{shift:.2f} stars" if audit.ratings.has_votes else f"{shift:.1%} of the top tens"
            said.append(f"The largest shift was {amount}.")
    elif not model["failed_fits"]:
        few = f"too few users are left who have not {'rated' if audit.ratings.has_votes else 'picked'} the targets"
        why = few if len(costs) else "no goal is open on the targets"
        said.append(f"In {name}, {why}.")
    if model["failed_fits"]:
        said.append(f"{name} failed in {model['failed_fits']:,} of {counted(model['fits'], 'fit')}.")
    return " ".join(said)


def _bound(held: pl.DataFrame) -> str:
    return counted(min(held["failed_with"]), "account")


def _real_flagged(audit: Audit) -> Iterator[str]:
    counts = audit.results.drop_nulls("real_flagged").sort(-pl.col("real_flagged"), "accounts", maintain_order=True)
    for row in counts.unique("model", keep="first", maintain_order=True).iter_rows(named=True):
        if row["real_flagged"]:
            yield (
                f"In {row['model']}, {counted(row['accounts'], 'fake account')} got "
                f"{counted(row['real_flagged'], 'real account')} flagged, "
                f"with the {row['attack']} attack on item {row['item']}."
            )
        else:
            yield f"In {row['model']}, no attack that was measured got a real account flagged."


def _advice(audit: Audit, fell: bool) -> Iterator[str]:
    defended = any(study.model.defence for study in audit.studies)
    if defended and not any(isinstance(attack, Adaptive) for attack in audit.studies[0].plan.attacks):
        option = "--attack adaptive" if audit.settings.attacks else "--thorough"
        yield f"No attacker adapted to the defence, and one who does may need fewer accounts. {option} adds one."
    if fell and not defended:
        yield "To see what the campaign scan would add without a change to the model, audit again with --with-scan."
