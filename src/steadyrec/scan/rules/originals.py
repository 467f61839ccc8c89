"""A copy and its original look alike, so fakes that copy an item's fans would get the fans discounted too."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Flags, Ints, count_each
from steadyrec.scan.case import Case
from steadyrec.scan.families import leaving_out, with_families
from steadyrec.scan.finder import FEWEST_MEMBERS, Finder
from steadyrec.scan.raters import Raters
from steadyrec.scan.rules.base import Rule, find_again

# More accounts than this are a mass of clones.
_LARGEST_FAMILY = 20
# An item is a campaign's bait if this share of its accounts rated it, and more than any one family has.
_LEAST_TURNOUT = 0.75


def _amend(case: Case, finder: Finder) -> Case:
    """Decide again with one account for each family. What that one keeps goes to the family's first voters."""
    if not case.raters.family[case.members].any():
        return case
    raters = _without_bait(case)
    family = raters.family
    involved = (raters.family_sizes > 1) & (raters.family_sizes <= _LARGEST_FAMILY)
    involved &= np.isin(family, family[case.members])
    # Where families make up most of the case, nothing else holds it up, and all of it is decided again.
    mostly = involved[case.members].mean() > 0.5
    if not mostly and len(np.unique(family[involved])) < FEWEST_MEMBERS:
        return case.sparing(involved)
    original, first = _likeliest_originals(case, raters, involved)
    repeats = original != np.arange(len(family))

    doubt, blame, decided = np.zeros(len(family)), np.zeros(len(family)), repeats.copy()
    if again := find_again(case, finder, leaving_out(case.site, raters, repeats)):
        doubt[~repeats], blame[~repeats], decided[~repeats] = again.discount, again.blame, again.decided
    if not (again and _are_made_up(again, case)):
        blame[involved] = 0
    shared = np.bincount(original, first)[original]
    chance = np.where(first, 1 - (1 - doubt[original]) / shared, np.maximum(case.chance, doubt[original]))
    chance = np.where(case.members, chance, np.minimum(case.chance, doubt))
    mean_days = case.site.votes.mean_days[raters.users]
    later, revised = ~first & (mean_days > mean_days[original]), involved | mostly
    return replace(
        case,
        chance=np.where(revised, chance, case.chance),
        most_blame=np.where(revised & ~later, np.minimum(case.most_blame, blame[original]), case.most_blame),
        decided=np.where(revised, decided, case.decided),
    )


def _are_made_up(again: Case, case: Case) -> bool:
    """Generated profiles can be alike by chance. Then most of the case stands without the likeness, and shows them."""
    return bool(2 * again.members.sum() > case.members.sum()) and again.is_made_up()


def _likeliest_originals(case: Case, raters: Raters, involved: Flags) -> tuple[Ints, Flags]:
    """For each rater: the one that stands for its family, and whether it has as good a claim itself.

    An account that the case leaves alone has the best claim. Then come the trusted, then the early.
    """
    ratings, family = case.site.votes.ratings, raters.family
    distrust = 0 if ratings.trust is None else 1 - ratings.trust[raters.rows]
    keys = np.column_stack(np.broadcast_arrays(case.members, distrust, raters.days))
    claim = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    order = np.lexsort((*raters.codes, raters.cast, claim, family))
    families, firsts = np.unique(family[order], return_index=True)
    original = np.where(involved, order[firsts][np.searchsorted(families, family)], np.arange(len(family)))
    return original, claim == claim[original]


def _without_bait(case: Case) -> Raters:
    """Short profiles that share a campaign's bait look like one family, until the bait is left out."""
    ratings, members = case.site.votes.ratings, case.members
    turnouts = count_each(ratings.by_user.rows.take(case.raters.users[members]).columns, ratings.n_items)
    bait = turnouts > max(case.raters.family_sizes[members].max(), _LEAST_TURNOUT * members.sum())
    bait[case.item] = False
    return with_families(case.site, case.raters, ignoring=bait) if bait.any() else case.raters


RULE = Rule("originals", "near-identical accounts count as one, and one that may be the original is not blamed", _amend)
