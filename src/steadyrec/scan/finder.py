"""From an item's raters to the case that the evidence on them outlines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.kernels.threads import over_range
from steadyrec.scan.case import LEAST_STRENGTH, SPARED, Case
from steadyrec.scan.evidence.base import Evidence, all_kinds
from steadyrec.scan.membership.mixture import membership
from steadyrec.scan.null.site import Expected, Site
from steadyrec.scan.null.threshold import threshold
from steadyrec.scan.raters import Raters

FEWEST_MEMBERS = 3
HINT = 0.5
"""From this share of its threshold, evidence that makes no case of its own still helps to outline another."""
_ITEMS_PER_JOB = 256


@dataclass(frozen=True)
class Finder:
    site: Site
    kinds: Sequence[Evidence]
    thresholds: Mapping[str, float]

    def search(self, raters: Raters, besides: int | None = None) -> tuple[dict[str, Floats], Expected]:
        """For one item. `besides` is a band: it and those that overlap it are left out."""
        expected, in_band = self.site.expect(raters), self.site.votes.levels.in_band
        if besides is not None:
            costs = np.where(in_band @ in_band[besides], np.inf, expected.votes.costs)
            expected = expected._replace(votes=expected.votes._replace(costs=costs))
        return {kind.sign: kind.search(raters, expected)[0] for kind in self.kinds}, expected

    def strengths(self, found: Mapping[str, Floats]) -> dict[str, float]:
        """The strongest first."""
        strengths = {sign: float(row[0] / self.thresholds[sign]) for sign, row in found.items()}
        return dict(sorted(strengths.items(), key=lambda each: -each[1]))

    def strongest(self, raters: Raters) -> Floats:
        """For each of many items: the strength of its best evidence."""
        return _strongest(_search_all(self.site, self.kinds, raters), self.thresholds)

    def find(self, raters: Raters, besides: int | None = None) -> Case | None:
        if len(raters.users) < FEWEST_MEMBERS:
            return None
        found, expected = self.search(raters, besides)
        strengths = self.strengths(found)
        best = max(strengths.values())
        if best <= LEAST_STRENGTH:
            return None
        counting = {sign: strength for sign, strength in strengths.items() if strength >= min(best, 1)}
        leader = max(self.kinds, key=lambda kind: (kind.sign in counting, kind.by_votes, strengths[kind.sign]))
        hints = (kind.candidate(raters, found[kind.sign]) for kind in self.kinds if strengths[kind.sign] >= HINT)
        window = next((hint.window for hint in hints if hint.window), None)
        candidate = leader.candidate(raters, found[leader.sign])
        by_size = any(kind.sign in counting and not kind.by_votes for kind in self.kinds)
        candidate = candidate._replace(window=window, whole=candidate.whole or by_size)
        chance = membership(self.site, raters, expected.votes.usual[0], candidate)
        most_blame = np.full(len(chance), SPARED if leader.from_cases else 1.0)
        case = Case(self.site, raters, candidate.band, counting, found, chance, most_blame, chance >= 0.5)
        return case if np.count_nonzero(case.members) >= FEWEST_MEMBERS else None

    def sentences(self, case: Case) -> dict[str, str]:
        """For each of its signs. What an earlier one has said is not repeated."""
        kinds, said, sentences = {kind.sign: kind for kind in self.kinds}, set[str](), {}
        for sign in case.strengths:
            clauses = [clause for clause in kinds[sign].clauses(case, case.found[sign]) if clause not in said]
            sentences[sign] = "; ".join(clauses)
            said.update(clauses)
        return sentences


class Finders(NamedTuple):
    from_cases: Finder
    """For the evidence that rests on other items' cases."""
    own: Finder


def calibrate(site: Site, raters: Raters, false_alarm_rate: float) -> tuple[Finders, Floats]:
    """Search all these items, and set the thresholds by them. Also returns each item's strength."""
    kinds = [kind(site) for kind in all_kinds() if site.votes.has(kind.needs)]
    own, following = ([kind for kind in kinds if kind.from_cases == wanted] for wanted in (False, True))
    nats = _search_all(site, own, raters)
    thresholds = {kind.sign: threshold(row, false_alarm_rate) for kind, row in zip(own, nats, strict=True)}
    highest = {kind.sign: max(thresholds.values()) for kind in following}
    return Finders(Finder(site, following, highest), Finder(site, own, thresholds)), _strongest(nats, thresholds)


def _search_all(site: Site, kinds: Sequence[Evidence], raters: Raters) -> Floats:
    """Kinds x items, in nats."""

    def search(first: int, stop: int) -> Floats:
        some = raters.of_items(slice(first, stop))
        expected = site.expect(some)
        return np.array([kind.search(some, expected)[:, 0] for kind in kinds])

    return np.hstack(over_range(search, len(raters.items), _ITEMS_PER_JOB))


def _strongest(nats: Floats, thresholds: Mapping[str, float]) -> Floats:
    return np.asarray((nats / np.array(list(thresholds.values()))[:, None]).max(axis=0))
