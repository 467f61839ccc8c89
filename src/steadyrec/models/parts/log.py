"""Ratings or events as lists see them: one value and one age for each user and item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows, gather
from steadyrec.data import Dataset, Ids, id_text
from steadyrec.data.pairs import Pairs
from steadyrec.kernels.threads import over_range
from steadyrec.models.parts.interests import AGAINST, NO_AGES, diminished
from steadyrec.models.parts.training import Training

# Ages are read off a curve through this many times, which are taken from a sample of the rows.
_KNOTS, _SAMPLE = 1024, 100_000
# Before anything is learned, a kind that is four times rarer is worth twice as much, up to this factor.
_MOST_PRIOR_WORTH = 8.0


@dataclass(frozen=True, eq=False)
class Log:
    """A pair's value is its rating, or its amount: the sum of its events' counts, each times its kind's worth.

    A row's age is the share of the site's weighted activity that came later. So a half-life means the same on a quiet
    site and a busy one, and a few absurd times do no harm. A `visible` mask leaves out the other rows.
    """

    data: Dataset
    weights: Floats
    ages: Floats | None
    kinds: Ints | None
    """Each event's position in `kind_names`. None for ratings."""
    kind_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Dataset, weights: Floats, has_ratings: bool, timed: bool) -> Log:
        kinds: Ints | None = None if has_ratings else np.zeros(len(data), np.int32)
        names: tuple[str, ...] = ()
        if not has_ratings and "event" in data.attributes.columns:
            ids, kinds = Ids.encode(data.attributes["event"].cast(str).fill_null("other"))
            names = tuple(map(id_text, ids.labels))
        log = cls(data, weights, None, kinds, names)
        if timed and data.times is not None:
            object.__setattr__(log, "ages", _ages(data.times, log._activity))  # it keeps the pairs that this needed
        return log

    def take(self, rows: Ints) -> Log:
        ages, kinds = None if self.ages is None else self.ages[rows], None if self.kinds is None else self.kinds[rows]
        return Log(self.data.take(rows), self.weights[rows], ages, kinds, self.kind_names)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs.of(self.data)

    @property
    def pairs(self) -> Dataset:
        return self.data if self.kinds is None else self._pairs.data

    def of_rows(self, per_pair: Floats) -> Floats:
        return per_pair if self.kinds is None else gather(per_pair, self._pairs.of_row)

    @cached_property
    def _activity(self) -> Floats:
        """A pair's events share one weight between them, so that a thousand clicks are no more activity than one."""
        if self.kinds is None:
            return self.weights
        return np.asarray(self.weights / self.of_rows(np.bincount(self._pairs.of_row).astype(np.float32)))

    @cached_property
    def against(self) -> Flags:
        return np.asarray((self.data.values < 0) & self.data.is_events)

    def _by_kind(self, values: Floats | Flags) -> Floats:
        """Each kind's total."""
        assert self.kinds is not None
        return np.asarray(np.bincount(self.kinds, values, max(len(self.kind_names), 1)), float)

    @cached_property
    def kind_shares(self) -> Floats:
        """Of the weighted events that count for their item."""
        totals = self._by_kind(self._activity * ~self.against)
        return np.asarray(totals / (totals.sum() or 1))

    @cached_property
    def given_worth(self) -> Floats | None:
        """Each kind's mean event weight, where the caller has set them."""
        if "event_weight" not in self.data.attributes.columns:
            return None
        given = np.abs(self.data.numbers("event_weight", 1))
        return np.asarray(np.maximum(self._by_kind(given), 1e-30) / np.maximum(self._by_kind(np.ones(len(given))), 1))

    def first_worth(self) -> Floats:
        if self.kinds is None:
            return np.empty(0)
        if self.given_worth is not None:
            return self.scaled(self.given_worth)
        rarity = self.kind_shares.max() / np.maximum(self.kind_shares, 1e-9)
        return self.scaled(np.clip(np.sqrt(rarity), 1, _MOST_PRIOR_WORTH))

    def scaled(self, worth: Floats) -> Floats:
        """So that the average event is worth 1."""
        return np.asarray(worth / (worth @ self.kind_shares or 1))

    def named(self, worth: Floats) -> dict[str, float]:
        """A kind whose events all count against is worth -1."""
        if not self.kind_names:
            return {}
        signed = np.where(self._by_kind(~self.against) > 0, worth, AGAINST)
        return dict(zip(self.kind_names, signed.tolist(), strict=True))

    @cached_property
    def _sizes(self) -> Floats:
        """What each event adds to its pair's amount, before its kind's worth."""
        counts = self.data.numbers("count", 1)
        sizes = counts * _uncancelled(self.data, self._pairs, self.against, counts)
        if self.given_worth is not None:
            sizes *= np.abs(self.data.numbers("event_weight", 1)) / self.given_worth[self.kinds]
        return sizes

    def values(self, worth: Floats, visible: Flags | bool = True) -> Floats:
        if self.kinds is None:
            return self.data.values
        pair = self._pairs.of_row
        amounts = np.asarray(np.bincount(pair, self._sizes * gather(worth, self.kinds) * visible), float)
        refused = pair[self.against & visible]
        amounts[refused[amounts[refused] == 0]] = AGAINST
        return amounts

    def pair_ages(self, visible: Flags | bool = True) -> Floats:
        """That of the latest row. Without one it is 1."""
        assert self.ages is not None
        if self.kinds is None:
            return self.ages
        latest = np.ones(len(self.pairs), np.float32)
        np.minimum.at(latest, self._pairs.of_row, np.where(~self.against & visible, self.ages, np.float32(1)))
        return latest

    @cached_property
    def pair_weights(self) -> Floats:
        if self.kinds is None:
            return self.weights
        least = np.ones(len(self.pairs), np.float32)
        np.minimum.at(least, self._pairs.of_row, self.weights)
        return least

    def shared(self, worth: Floats, seed: int, visible: Flags | bool = True) -> Training:
        """The pairs, each weighted by what it may teach others. No amount teaches over 1.42 times an average event."""
        taught = visible if self.kinds is None else np.sqrt(np.maximum(diminished(self.values(worth, visible)), 0))
        return Training(self.pairs, (self.pair_weights * taught).astype(np.float32, copy=False), seed)

    def profiles(self, worth: Floats) -> tuple[Rows, Floats]:
        """Each user's values, and their ages."""
        rows, order = self.pairs.by_user
        ages = NO_AGES if self.ages is None else gather(self.pair_ages(), order)
        return rows if self.kinds is None else rows.holding(gather(self.values(worth), order)), ages


def _ages(times: Floats, activity: Floats) -> Floats | None:
    """A row without a time counts as oldest. None unless times tell most of the activity from the latest."""
    rows = np.random.default_rng(0).integers(len(times), size=_SAMPLE) if len(times) > _SAMPLE else slice(None)
    sample, weights = times[rows], activity[rows]
    counted = ~np.isnan(sample) & (weights > 0)
    if 2 * weights[counted].sum() <= weights.sum():
        return None
    moments, moment = np.unique(sample[counted], return_inverse=True)
    until = np.cumsum(np.bincount(moment, weights[counted]), dtype=float)
    until /= until[-1]
    if len(until) < 2 or until[-2] < 0.5:
        return None
    knots = np.unique(np.minimum(np.searchsorted(until, np.linspace(0, 1, _KNOTS)), len(until) - 1))
    curve = moments[knots], 1 - until[knots]
    parts = over_range(lambda first, stop: np.interp(times[first:stop], *curve).astype(np.float32), len(times))
    return np.asarray(np.nan_to_num(np.concatenate(parts), copy=False, nan=1))


def _uncancelled(events: Dataset, pairs: Pairs, against: Flags, counts: Floats) -> Floats:
    """The share of each event that still counts for its item.

    An event against an item cancels the user's events for it up to then, or all of them where there are no times. A
    return of less than the pair's mean count cancels that share.
    """
    if not against.any():
        return np.ones(len(events), np.float32)
    pair, size = pairs.of_row, len(pairs.data)
    usual = np.bincount(pair, counts * ~against, size) / np.maximum(np.bincount(pair, ~against, size), 1)
    share = np.minimum(np.bincount(pair, counts * against, size) / np.maximum(usual, 1e-30), 1)
    is_later = np.zeros(len(events), bool)
    if events.times is not None:
        until = np.full(size, -np.inf)
        np.maximum.at(until, pair[against], np.nan_to_num(events.times[against], nan=np.inf))
        is_later = events.times > until[pair]
    return np.where(against, 0, np.where(is_later, 1, 1 - share[pair])).astype(np.float32)
