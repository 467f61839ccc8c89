"""A rehearsal inside the training rows: hide some, and see how well lists made from the rest find them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows, count_each, gather
from steadyrec.data.pairs import Pairs
from steadyrec.kernels.threads import each
from steadyrec.metrics.ranking import each_quality
from steadyrec.models.base import NoRatings
from steadyrec.models.parts.exposure import Exposure
from steadyrec.models.parts.interests import Mix
from steadyrec.models.parts.log import Log
from steadyrec.models.parts.trained import Trained, Votes
from steadyrec.models.parts.training import KEEP_FROM_WEIGHT
from steadyrec.models.parts.trends import HORIZON
from steadyrec.recommend.ranking import Ranker

LENGTH = 20
_HIDDEN_SHARE = 0.15  # without times
# The sample ends at this many users, or once it has this many pairs: a long profile costs more, and tells more.
_MOST_USERS, _MOST_PAIRS = 2000, 50_000
_FEWEST_USERS = 30
_LONGEST_COUNTED = 1000  # pairs; so that a few huge profiles cannot fill the sample


class Choice(NamedTuple):
    mix: Mix
    worth: Floats
    """Of each kind of event."""

    def but(self, **numbers: float | None) -> Choice:
        return Choice(self.mix.model_copy(update=numbers), self.worth)


class Split(NamedTuple):
    visible: Flags
    """For each row of the whole log."""
    earlier: Log
    """The visible rows of a sample of users."""
    later: Rows
    """By user: the items that they went on to like or pick, with the value 1 if they had not seen them before."""

    @classmethod
    def of(cls, log: Log, votes: Votes | None, seed: int) -> Split | None:
        """The latest rows are hidden, or without times a random share of the sampled users' pairs.

        Discounted rows judge nothing. None if too few users are left.
        """
        rng, data = np.random.default_rng(seed), log.data
        if log.ages is None:
            hidden = log.of_rows(rng.random(len(log.pairs), np.float32)) < _HIDDEN_SHARE
        else:
            hidden = log.ages < HORIZON
        judging = hidden & (log.weights >= KEEP_FROM_WEIGHT) & (data.values >= votes.mean if votes else ~log.against)
        judged = count_each(data.users[judging], data.n_users) > 0
        users = rng.permutation(
            np.flatnonzero(judged & (count_each(data.users[hidden], data.n_users) < data.user_counts))
        )
        if len(users) < _FEWEST_USERS:
            return None
        costs = np.minimum(log.pairs.user_counts[users[:_MOST_USERS]], _LONGEST_COUNTED)
        is_sampled = np.zeros(data.n_users, bool)
        is_sampled[users[: np.searchsorted(np.cumsum(costs), _MOST_PAIRS)]] = True
        sampled = gather(is_sampled, data.users)
        rows = np.flatnonzero(sampled)
        earlier, later = log.take(rows[~hidden[rows]]), Pairs.of(data.take(rows[judging[rows]])).data
        seen, wanted = (part.users * np.int64(data.n_items) + part.items for part in (earlier.data, later))
        later = replace(later, values=np.isin(wanted, seen, invert=True).astype(float))
        return cls(~hidden if log.ages is not None else ~(hidden & sampled), earlier, later.by_user.rows)


@dataclass(frozen=True)
class Rehearsal:
    split: Split
    exposure: Exposure
    """Learned from the visible rows."""
    votes: Votes | None
    _judged: dict[Hashable, Floats] = field(default_factory=dict)

    def trained(self, choice: Choice) -> Trained:
        """It ranks by exposure alone, since the model of ratings has seen the hidden ones."""
        seen, ages = self.split.earlier.profiles(choice.worth)
        return Trained(
            NoRatings(), self.votes, self.exposure, choice.mix, seen, ages, seen, self.split.earlier.data.scale, {}
        )

    def wanted(self, include_seen: bool, most_users: int | None = None) -> tuple[Ints, Rows]:
        """The users who have something to find, and what."""
        later = self.split.later
        kept = (later.values > 0) | include_seen
        starts = np.append(0, np.cumsum(kept))[later.starts]
        users = np.flatnonzero(np.diff(starts))[:most_users]
        return users, Rows(starts, later.columns[kept], later.values[kept]).take(users)

    def qualities(self, choices: Sequence[Choice], include_seen: bool = False, most_users: int | None = None) -> Floats:
        """Choices x users: the nDCG of their lists."""
        users, wanted = self.wanted(include_seen, most_users)
        if len(users) < _FEWEST_USERS:
            return np.zeros((len(choices), _FEWEST_USERS))  # no choice is better than another
        keys = [(choice.mix, *choice.worth, include_seen, len(users)) for choice in choices]
        if fresh := {key: choice for key, choice in zip(keys, choices, strict=True) if key not in self._judged}:
            lists = _lists([self.trained(choice) for choice in fresh.values()], users, include_seen)
            for key, part in zip(fresh, lists, strict=True):
                self._judged[key] = each_quality(part, wanted, self.split.earlier.data.n_items)[0]
        return np.array([self._judged[key] for key in keys])


def _lists(models: Sequence[Trained], users: Ints, include_seen: bool) -> list[Ints]:
    """Each model's lists. They are cut into jobs together, so that even a small sample keeps the threads busy."""
    rankers = [Ranker(model) for model in models]
    step = min(ranker.block for ranker in rankers)
    batches = [models[0].known(part) for part in np.array_split(users, len(users) // step + 1)]
    jobs = [(ranker, batch) for ranker in rankers for batch in batches]
    lists = each(lambda job: job[0].top(job[1], LENGTH, None, include_seen).items, jobs)
    return np.split(np.concatenate(lists), len(models))
