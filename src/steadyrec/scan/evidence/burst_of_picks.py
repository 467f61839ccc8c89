"""Bursts where there are no votes. Launches and viral hits surge too, so it is who came that counts."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.bloc_of_picks import BlocOfPicks, best_of_each
from steadyrec.scan.evidence.burst import MOST_CREDIT, SPREAD, WIDTHS_IN_DAYS
from steadyrec.scan.evidence.wording import pace, resemblance
from steadyrec.scan.null.raters import ExpectedRaters, raised_odds
from steadyrec.scan.null.site import LEAST_EXCESS, Expected
from steadyrec.scan.null.surprise import HANDFUL, logit, surprise
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import NO_VOTES


class BurstOfPicks(Evidence):
    """A bloc's evidence for the users in the item's busiest window of each width, backed by the window's volume."""

    sign: ClassVar[str] = "burst"
    meaning: ClassVar[str] = "many accounts come close together in time, and are unlike the item's usual users"
    needs: ClassVar[tuple[str, ...]] = (NO_VOTES, "time")

    def search(self, raters: Raters, expected: Expected) -> Floats:
        found, spans = np.zeros((len(raters.items), 4)), np.zeros((len(raters.items), len(WIDTHS_IN_DAYS), 2), np.int64)
        volumes = _busiest(raters, self.site.votes.traffic, spans)
        items, widths = np.nonzero(volumes)
        if not len(items):
            return found
        whole, (firsts, stops) = raters.of_items(items), spans[items, widths].T
        windows = whole._replace(firsts=firsts, stops=stops)
        centres = np.log(self._usual_odds(whole, windows, expected.raters.centres[items]))
        nats, groups = BlocOfPicks(self.site).weigh(windows, ExpectedRaters(centres, expected.raters.variances)).T
        nats += np.minimum(np.minimum(volumes[items, widths], MOST_CREDIT), nats) / 2
        return best_of_each(
            found, items, np.column_stack([nats, groups, raters.days[firsts], raters.days[stops - 1] + 1])
        )

    def _usual_odds(self, whole: Raters, windows: Raters, centres: Floats) -> Floats:
        """Windows x groups: the higher of the odds on equally popular items, and on this item at other times."""
        inside = self.site.groups.sizes(whole) - self.site.groups.sizes(windows)
        return raised_odds(np.exp(centres), inside, (whole.counts - windows.counts)[:, None])

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        days = int(found[2]), int(found[3])
        first, stop = np.searchsorted(raters.days, days)
        window = raters._replace(firsts=np.array([first]), stops=np.array([stop]))
        usual = self._usual_odds(raters, window, np.log(self.site.usual_odds(raters))[None])[0]
        group, odds = self.site.widest(window, int(found[1]), usual)
        inside = self.site.groups.members(group, raters) & (days[0] <= raters.days) & (raters.days < days[1])
        # The outline takes what is due from all of the item's other users, and only those of the window count.
        others = np.array([stop - first, len(inside)]) - np.count_nonzero(inside) + 1
        return Candidate(inside, None, days, odds * others[0] / others[1])

    def clauses(self, case: Case, found: Floats) -> list[str]:
        return [pace(case, int(found[2]), int(found[3])), *resemblance(case, int(found[1]))]


EVIDENCE = BurstOfPicks


@kernel
def _busiest(raters: Raters, traffic: Floats, spans: Ints) -> Floats:
    """Items x widths: the surprise of the window with most picks beyond its share of the traffic, and its entries."""
    volumes, undated = np.zeros(spans.shape[:2]), len(traffic) - 1
    for k in range(len(spans)):
        begin, days = raters.firsts[k], raters.days[raters.firsts[k] : raters.stops[k]]
        for number, width in enumerate(WIDTHS_IN_DAYS):
            end = 0
            for m in range(len(days)):
                if days[m] == undated or (m > 0 and days[m] == days[m - 1]):
                    continue
                stop_day = min(days[m] + width, undated)
                while end < len(days) and days[end] < stop_day:
                    end += 1
                share = (traffic[stop_day] - traffic[days[m]]) / (traffic[undated] - traffic[days[0]] + 1)
                if end - m >= max(HANDFUL, LEAST_EXCESS * share * (len(days) - end + m)) and end - m < len(days):
                    nats = surprise(float(end - m), float(len(days)), logit(share), SPREAD)
                    if nats > volumes[k, number]:
                        volumes[k, number], spans[k, number, 0], spans[k, number, 1] = nats, begin + m, begin + end
    return volumes
