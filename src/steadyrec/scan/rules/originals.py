"""A copy and its original look alike, so fakes that copy an item's fans would get the fans discounted too."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import count_each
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
    ratings, raters = case.site.votes.ratings, _without_bait(case)
    family = raters.family
    involved = (family > 0) & (np.bincount(family)[family] <= _LARGEST_FAMILY) & np.isin(family, family[case.members])
    mostly = involved[case.members].mean() > 0.5
    if not mostly and len(np.unique(family[involved])) < FEWEST_MEMBERS:
        return case.sparing(involved)
    # An account that the case leaves alone speaks for its family already. Then come the trusted, then the early.
    distrust = 0 if ratings.trust is None else 1 - ratings.trust[raters.rows]
    keys = np.column_stack(np.broadcast_arrays(case.members, distrust, raters.days))
    turn = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    order = np.lexsort((*raters.codes, raters.cast, turn, family))
    kinds, firsts = np.unique(family[order], return_index=True)
    speaker = np.where(involved, order[firsts][np.searchsorted(kinds, family)], np.arange(len(family)))
    repeats = speaker != np.arange(len(family))

    doubt, blame, decided = np.zeros(len(family)), np.zeros(len(family)), repeats.copy()
    if again := find_again(case, finder, leaving_out(case.site, raters, repeats)):
        doubt[~repeats], blame[~repeats], decided[~repeats] = again.discount, again.blame, again.decided
        if all(case.site.groups.from_twin[group] or not case.site.unreal[group] for group in again.unusual_history()):
            blame[involved] = 0  # nothing says that the profile was made up, so one of its accounts is real
    first = turn == turn[speaker]
    shared = np.bincount(speaker, first)[speaker]
    chance = np.where(first, 1 - (1 - doubt[speaker]) / shared, np.maximum(case.chance, doubt[speaker]))
    chance = np.where(case.members, chance, np.minimum(case.chance, doubt))
    mean_days = case.site.votes.mean_days[raters.users]
    later = ~first & (mean_days > mean_days[speaker])
    # Where families make up most of the case, nothing else holds it up.
    revised = involved | mostly
    return replace(
        case,
        chance=np.where(revised, chance, case.chance),
        most_blame=np.where(revised & ~later, np.minimum(case.most_blame, blame[speaker]), case.most_blame),
        decided=np.where(revised, decided, case.decided),
    )


def _without_bait(case: Case) -> Raters:
    """Short profiles that share a campaign's bait look like one large family, until the bait is left out."""
    ratings, family = case.site.votes.ratings, case.raters.family[case.members]
    turnouts = count_each(ratings.by_user.rows.take(case.raters.users[case.members]).columns, ratings.n_items)
    bait = turnouts > max(np.bincount(family[family > 0]).max(), _LEAST_TURNOUT * len(family))
    bait[case.item] = False
    return with_families(case.site, case.raters, ignoring=bait) if bait.any() else case.raters


RULE = Rule("originals", "near-identical accounts count as one, and one that may be the original is not blamed", _amend)
