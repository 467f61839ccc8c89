"""From cases and rings to each account's chance of being fake, and each rating's weight."""

from collections.abc import Sequence

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.data import Ratings
from steadyrec.scan.case import FLAGGED, NEGLIGIBLE, Case

CONDEMNED = 0.9
"""An account's other ratings lose their weight gradually, from where it is flagged up to this chance of being fake."""


def blame_of_accounts(n_users: int, cases: Sequence[Case]) -> Floats:
    """1 - the product over its cases of (1 - blame): two cases that each fall short of a flag can add up to one."""
    innocence = np.ones(n_users)
    for case in cases:
        innocence[case.raters.users] *= _innocence(case)
    return 1 - innocence


def weights(ratings: Ratings, cases: Sequence[Case], blame: Floats, in_ring: Floats) -> Floats:
    """For each rating: its chance of being honest, before outside trust. `blame` and `in_ring` are for each user."""
    kept = gather(_kept(np.maximum(blame, in_ring)).astype(np.float32), ratings.users)
    doubted = [(case, case.discount > NEGLIGIBLE) for case in cases]
    # A case does not count twice against its own votes, so that its honest fans keep their due.
    for case, some in doubted:
        users = case.raters.users[some]
        elsewhere = 1 - (1 - blame[users]) / _innocence(case)[some]
        kept[case.raters.rows[some]] = _kept(np.maximum(elsewhere, in_ring[users]))
    for case, some in doubted:
        kept[case.raters.rows[some]] *= 1 - case.discount[some]
    return kept


def _innocence(case: Case) -> Floats:
    blame = case.blame
    return np.where(blame > NEGLIGIBLE, np.maximum(1 - blame, 1e-4), 1)


def _kept(chance: Floats) -> Floats:
    return np.clip((CONDEMNED - chance) / (CONDEMNED - FLAGGED), 0, 1)
