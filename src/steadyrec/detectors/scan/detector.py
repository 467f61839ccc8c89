"""The scan as a detector."""

from typing import ClassVar, get_args

import numpy as np

from steadyrec import progress
from steadyrec.detectors.base import Detection, Detector, Direction, Sign
from steadyrec.detectors.scan.audiences import AudienceNull
from steadyrec.detectors.scan.background import background, background_chance
from steadyrec.detectors.scan.blame import Blame
from steadyrec.detectors.scan.blocs import Blocs
from steadyrec.detectors.scan.bursts import Bursts
from steadyrec.detectors.scan.campaigns import campaign_of, campaigns_of_rings, linked, merged
from steadyrec.detectors.scan.cases import Case
from steadyrec.detectors.scan.docket import Docket, Search
from steadyrec.detectors.scan.floods import Floods
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.rings import ring_signs
from steadyrec.detectors.scan.site import Site
from steadyrec.detectors.scan.traits import Traits
from steadyrec.detectors.scan.votes import VoteNull
from steadyrec.ratings import Ratings


class Scan(Detector):
    """Blocs, bursts, floods and rings, each measured against how this site's own items and accounts behave.

    It needs no labels, no attack size and no times. A rating's weight is its chance of belonging to no campaign, times
    its outside trust. Real accounts that vote mildly and slowly stay under its thresholds.
    """

    name: ClassVar[str] = "scan"

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        with progress.task("Scanning", 4) as advance:
            ledger = Ledger.of(ratings)
            advance(1)
            traits = Traits.of(ledger, seed)
            advance(1)
            blame, campaigns = Blame(ledger), []
            for case in _cases(ledger, traits):
                blame.add_case(case)
                campaigns.append(campaign_of(case, ledger))
            advance(1)
            for direction in get_args(Direction):
                if signs := ring_signs(ratings, ledger.levels, push=direction == "push"):
                    blame.add_rings(signs)
                    campaigns.extend(campaigns_of_rings(signs, ratings, direction))
            mild = background(ledger)
            advance(1)
        scores = blame.scores(background_chance(mild))
        features = np.column_stack([*traits.of_users.values(), *mild.values(), *blame.features()])
        return Detection(scores, scores > 0.5, blame.weights(), *linked(merged(campaigns), ratings), features)


def _cases(ledger: Ledger, traits: Traits) -> list[Case]:
    if not len(ledger.items) or len(ledger.levels) < 2:
        return []
    site = Site(ledger, traits, VoteNull.of(ledger), AudienceNull.of(ledger, traits))
    searches: dict[Sign, Search] = {"bloc": Blocs(site), "flood": Floods(site)}
    if ledger.days is not None:
        searches["burst"] = Bursts(site, ledger.days)
    return Docket(site, searches).work_through()
