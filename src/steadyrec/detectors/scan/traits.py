"""What kind of account stands behind each rating."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, gather, pieces
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.kernels.coherence import belonging, sum_profiles
from steadyrec.kernels.spectrum import truncated_svd
from steadyrec.kernels.threads import over_rows
from steadyrec.kernels.twins import closest_twins, overlaps
from steadyrec.ratings import Ratings

_TASTE_RANK, _OPINION_RANK, _ROUNDS = 32, 8, 3
# Added to the counts that scale the matrix, or tiny islands of users and items would take every direction.
_COUNT_DAMPING = 5.0
_MEAN_DAMPING = 3.0
# A copy shows on a profile's rarest items. These limits keep the search for it linear.
_TWIN_PROBES, _MOST_RATERS_OF_PROBE = 12, 400
# Two short profiles overlap by chance, so each pair starts with this many ordinary items that they do not share.
_OVERLAP_DAMPING = 5.0
# Bins are cut at these shares of the ratings, finely where fakes tend to lie.
_CUTS = np.array([0.5, 1.5, 4, 8, 16, 30, 50, 70, 84, 92, 96, 98.5, 99.5]) / 100
N_BINS = len(_CUTS) + 1
_QUANTILE_SAMPLE = 200_000
# A trait that hardly varies on a site must not be blown up into one that does.
_LEAST_SIZE = 0.15


@dataclass(frozen=True)
class Traits:
    of_users: dict[str, Floats]
    of_entries: dict[str, Floats]
    bins: Ints
    """Entries x traits, int8: users' traits first."""
    centres: Floats
    sizes: Floats

    @classmethod
    def of(cls, ledger: Ledger, seed: int) -> "Traits":
        of_users, tastes = _of_users(ledger.ratings, seed)
        of_entries = _of_entries(ledger, tastes)
        bins = np.empty((len(ledger.users), len(of_users) + len(of_entries)), np.int8)
        sample = _values(of_users, of_entries, ledger, slice(None, None, len(bins) // _QUANTILE_SAMPLE + 1))
        edges = np.quantile(sample, _CUTS, axis=0, method="lower").T
        user_bins = [np.searchsorted(cuts, values) for cuts, values in zip(edges, of_users.values(), strict=False)]
        by_user = np.column_stack(user_bins).astype(np.int8)
        for piece in pieces(len(bins)):
            bins[piece, : len(of_users)] = by_user.take(ledger.users[piece], axis=0)
            for trait, values in enumerate(of_entries.values(), len(of_users)):
                above = values[piece] > edges[trait].astype(values.dtype)[:, None]
                bins[piece, trait] = above.view(np.int8).sum(axis=0, dtype=np.int8)
        return cls(of_users, of_entries, bins, sample.mean(axis=0), np.maximum(sample.std(axis=0), _LEAST_SIZE))

    @property
    def names(self) -> list[str]:
        return [*self.of_users, *self.of_entries]

    def standardised(self, ledger: Ledger, entries: slice) -> Floats:
        return (_values(self.of_users, self.of_entries, ledger, entries) - self.centres) / self.sizes


def _values(of_users: dict[str, Floats], of_entries: dict[str, Floats], ledger: Ledger, entries: slice) -> Floats:
    users = ledger.users[entries]
    columns = [*(values[users] for values in of_users.values()), *(values[entries] for values in of_entries.values())]
    return np.column_stack(columns).astype(np.float64)


def _of_users(ratings: Ratings, seed: int) -> tuple[dict[str, Floats], Floats]:
    """The traits, and each user's taste as a vector."""
    profiles, audiences = ratings.by_user.rows, ratings.by_item.rows
    fame = profiles.holding(gather(np.log(np.maximum(audiences.lengths, 1), dtype=np.float32), profiles.columns)).sums()
    discoveries = np.bincount(audiences.columns[audiences.starts[:-1][audiences.lengths == 1]], None, profiles.height)
    taste, tastes = _taste(profiles, audiences, seed)
    originality, distinctness = _likeness_to_twins(profiles, audiences)
    traits = {
        "taste": taste,
        "length": np.log(np.maximum(profiles.lengths, 1)),
        "popularity": (fame + fame.sum() / len(ratings)) / (profiles.lengths + 1),
        "opinion": _opinion(ratings, seed),
        "originality": originality,
        "distinctness": distinctness,
        "discovery": np.sqrt(discoveries / (profiles.lengths + 1)),
    }
    return traits, tastes


def _taste(profiles: Rows, audiences: Rows, seed: int) -> tuple[Floats, Floats]:
    """The coherence of which items a user picks."""
    ones = np.ones_like(profiles.values)
    return _coherence(profiles.holding(ones), audiences.holding(ones), _TASTE_RANK, seed, centred=True)


def _opinion(ratings: Ratings, seed: int) -> Floats:
    """The coherence of where a user departs from the items' means."""
    profiles, audiences = ratings.by_user.rows, ratings.by_item.rows
    totals = audiences.sums() + _MEAN_DAMPING * ratings.values.mean()
    means, unit = (totals / (audiences.lengths + _MEAN_DAMPING)).astype(np.float32), np.float32(1 / ratings.scale.star)
    by_user = profiles.holding((profiles.values - gather(means, profiles.columns)) * unit)
    by_item = audiences.holding((audiences.values - np.repeat(means, audiences.lengths)) * unit)
    return _coherence(by_user, by_item, _OPINION_RANK, seed, centred=False)[0]


def _of_entries(ledger: Ledger, tastes: Floats) -> dict[str, Floats]:
    ratings, fit = ledger.ratings, np.empty(len(ledger.users), np.float32)
    over_rows(lambda first, stop: belonging(first, stop, ledger.starts, ledger.users, tastes, fit), ledger.starts)
    traits = {"belonging": np.arcsinh(fit, out=fit)}
    if ledger.days is not None:
        traits["age"] = np.log1p(ledger.days - gather(ledger.first_days, ledger.users), dtype=np.float32)
    if ledger.visits is not None:
        traits["visit"] = np.log(ledger.visits, dtype=np.float32)
    if ratings.trust is not None:
        traits["trust"] = gather(ratings.trust, ledger.rows)
    return traits


def _likeness_to_twins(profiles: Rows, audiences: Rows) -> tuple[Floats, Floats]:
    """Both are low for a copy and for its original: the first if votes were copied, the second if most items were."""
    surprise, overlap, twins = np.zeros(profiles.height), np.zeros(profiles.height), np.full(profiles.height, -1)
    probing = (*profiles, *audiences, _TWIN_PROBES, _MOST_RATERS_OF_PROBE, surprise, twins)
    over_rows(lambda first, stop: closest_twins(first, stop, *probing), profiles.starts)
    rarity = np.maximum(audiences.lengths, 1).astype(np.float32) ** -0.5
    damping = _OVERLAP_DAMPING * float(rarity @ audiences.lengths) / len(profiles.columns)
    comparing = (*profiles[:2], twins, rarity, damping, overlap)
    over_rows(lambda first, stop: overlaps(first, stop, *comparing), profiles.starts)
    return -np.sqrt(surprise + 1), -np.sqrt(overlap)


def _coherence(profiles: Rows, audiences: Rows, rank: int, seed: int, centred: bool) -> tuple[Floats, Floats]:
    """How much more a profile's entries point the same way than independent draws would.

        asinh(|sum z|^2 / sum |z|^2 - 1)

    z are the items' vectors in a correspondence analysis, without the user's own part. Real people have tastes, so it
    grows with the length of their profile; for generated profiles it stays near 0.
    """
    if not profiles.values.any():
        return np.zeros(profiles.height), np.zeros((profiles.height, 1), np.float32)
    user_scale, item_scale = ((rows.lengths + _COUNT_DAMPING) ** -0.5 for rows in (profiles, audiences))
    left, strengths, right = truncated_svd(
        profiles.scaled(user_scale, item_scale), audiences.scaled(item_scale, user_scale), rank, _ROUNDS, seed
    )
    vectors = (right * np.sqrt(strengths) * item_scale[:, None]).astype(np.float32)
    own_parts = (left * user_scale[:, None]).astype(np.float32)
    centre = np.zeros(len(strengths), np.float32)
    if centred:
        vectors[:, 0] = own_parts[:, 0] = 0  # the first direction is only popularity
        own_shares = profiles.holding(gather(item_scale.astype(np.float32) ** 2, profiles.columns)).sums()
        centre[:] = (audiences.lengths @ vectors - own_shares @ own_parts) / len(profiles.columns)
    sums, squares = np.zeros_like(own_parts), np.zeros(profiles.height, np.float32)
    given = (*profiles, vectors, own_parts, item_scale.astype(np.float32), centre, sums, squares)
    over_rows(lambda first, stop: sum_profiles(first, stop, *given), profiles.starts)
    typical = squares.sum(dtype=np.float64) / len(profiles.columns)
    coherence = np.arcsinh((np.square(sums).sum(axis=1) - squares) / (squares + typical + 1e-12))
    return coherence, sums / np.float32(np.sqrt(typical) + 1e-12)
