"""All that lists learn: what users share, and the mix, the kinds' worth and the half-life that suit this site."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.errors import DataError
from steadyrec.models.base import NoRatings, Scorer
from steadyrec.models.parts import co_occurrence
from steadyrec.models.parts.catalogue import Content
from steadyrec.models.parts.embedding import Embedding
from steadyrec.models.parts.exposure import Exposure
from steadyrec.models.parts.interests import Mix
from steadyrec.models.parts.log import Log
from steadyrec.models.parts.trained import Trained, Votes
from steadyrec.models.parts.training import Training
from steadyrec.models.parts.trends import HORIZON, Trends, best_mixture
from steadyrec.recommend.ranking import Ranker
from steadyrec.recommend.validation import LENGTH, Choice, Rehearsal, Split

# The first of each is kept unless another is clearly better.
_LOW_RANK_AND_LINKS = ((1, 0), (1, 1.5), (0.7, 3), (0.2, 3))
_POPULARITIES = (3, 10, 30)
_HALF_LIVES = (0.1, 0.01, None)
_REPEATS = tuple((weight, power) for weight in (1, 0, 0.25, 4) for power in (1, 0.5, 0.2) if weight or power == 1)
_WORTH_STEPS, _MOST_KINDS = (1 / 16, 1 / 4, 4), 6
# As multiples of the weight at which a user's best new item reaches the end of their list.
_CONTENTS = (0.5, 1, 2, 4)
# New items have no record to win their place with, so they may cost this share of the quality.
_COST_OF_NEW_ITEMS = 0.01
_CONTENT_SCORES, _FEWEST_FOR_CONTENT = 20_000_000, 100
_FOLLOWED_IN_REHEARSAL = 16


def learn(scorer: Scorer, training: Training, log: Log, personal: bool) -> Trained:
    """`training` is what the scorer learned from, and `log` all rows. Only `personal` lists heed a user's events."""
    votes = None if isinstance(scorer, NoRatings) else Votes.of(scorer, training)
    # People often rate from memory, long after they picked an item, so ratings fade only where that proves better.
    mix = Mix(aversion=True, half_life=None if votes else _HALF_LIVES[0], repeats=int(len(log.data) > len(log.pairs)))
    choice = Choice(mix, log.first_worth())
    shared = training if votes and training.ratings is log.data else log.shared(choice.worth, training.seed)
    if not shared.weights.any():
        raise DataError("No event with any weight counts for an item, so there is nothing to learn from.")
    mixture = None if log.ages is None else best_mixture(shared, log.pair_ages())
    embedding = training.embedding if votes else shared.wide_embedding

    if not (personal or votes):
        choice = choice.but(low_rank=0)
    elif split := Split.of(log, votes, training.seed):
        worth = choice.worth
        rehearsal = Rehearsal(split, _before(log, split, worth, embedding, mixture, training.seed), votes)
        choice = _choose(rehearsal, log, choice)
        del rehearsal, split  # to lower the peak of memory
        if not np.array_equal(choice.worth, worth):
            shared = log.shared(choice.worth, training.seed)
            embedding = shared.wide_embedding

    exposure = replace(Exposure.of_low_rank(embedding), content=_content(log, embedding, shared.seed))
    if choice.mix.links:
        exposure = replace(exposure, links=co_occurrence.links(shared.weights_by_user, shared.weights_by_item))
    if mixture is not None:
        exposure = replace(exposure, trends=Trends.fit(shared, log.pair_ages(), mixture))
    seen, ages = log.profiles(choice.worth)
    profiles = training.ratings.by_user.rows if votes else seen
    trained = Trained(
        scorer, votes, exposure, choice.mix, seen, ages, profiles, log.data.scale, log.named(choice.worth)
    )
    if exposure.new_items and choice.mix.low_rank:
        trust = shared.user_mass / np.maximum(seen.lengths, 1)
        unit = _content_unit(replace(trained, scorer=NoRatings()), np.flatnonzero(trust >= trust.max() / 2))
        weight = (choice.mix.content or _CONTENTS[1]) * unit
        trained = replace(trained, mix=choice.but(content=weight).mix)
    return trained


def _before(log: Log, split: Split, worth: Floats, whole: Embedding, mixture: Floats | None, seed: int) -> Exposure:
    """What would have been learned without the hidden rows."""
    visible = log.shared(worth, seed, split.visible)
    embedding = whole.refitted(visible.weights_by_user, visible.weights_by_item)
    links = co_occurrence.links(visible.weights_by_user, visible.weights_by_item, _FOLLOWED_IN_REHEARSAL)
    if mixture is None:
        trends = Trends.none(embedding.item_mass)
    else:
        trends = Trends.fit(visible, log.pair_ages(split.visible), mixture, HORIZON)
    return Exposure(embedding, links, trends, _content(log, embedding, seed))


def _content(log: Log, embedding: Embedding, seed: int) -> Content | None:
    if not log.data.item_attributes.width:
        return None
    tastes = embedding.item_vectors * np.sqrt(embedding.signal)
    return Content.fit(log.data.item_attributes, tastes, embedding.item_mass, seed)


def _choose(rehearsal: Rehearsal, log: Log, choice: Choice) -> Choice:
    """One setting at a time. The mix's `content` comes back in the units of `_content_unit`."""
    choice = _climb(rehearsal, [choice.but(low_rank=low, links=links) for low, links in _LOW_RANK_AND_LINKS])
    choice = _climb(rehearsal, [choice.but(popularity=each) for each in _POPULARITIES])
    if log.ages is not None:
        choice = _best(rehearsal, [choice, *(choice.but(half_life=each) for each in _HALF_LIVES)])
    if len(log.kind_names) > 1 and log.given_worth is None:
        for kind in np.argsort(-log.kind_shares)[: min(np.count_nonzero(log.kind_shares), _MOST_KINDS)]:
            is_kind = np.arange(len(choice.worth)) == kind
            worths = [choice.worth, *(log.scaled(choice.worth * step**is_kind) for step in _WORTH_STEPS)]
            choice = _best(rehearsal, [Choice(choice.mix, worth) for worth in worths])
    if log.ages is not None and log.kinds is not None:
        choices = [choice.but(repeats=weight, repeat_power=power) for weight, power in _REPEATS]
        choice = _best(rehearsal, [choice, *choices], include_seen=True)
    if new_items := rehearsal.exposure.new_items:
        unit = _content_unit(rehearsal.trained(choice), np.flatnonzero(rehearsal.split.later.lengths))
        users = max(_CONTENT_SCORES // (len(new_items.items) + 1), _FEWEST_FOR_CONTENT)
        choices = [choice.but(content=unit * each) for each in _CONTENTS]
        means = rehearsal.qualities(choices, most_users=users).mean(axis=1)
        if means.any():
            choice = choice.but(content=_CONTENTS[np.flatnonzero(means >= (1 - _COST_OF_NEW_ITEMS) * means.max())[-1]])
    return choice


def _climb(rehearsal: Rehearsal, path: Sequence[Choice]) -> Choice:
    """Go on along the path while each step is clearly better."""
    for here, further in pairwise(path):
        if _best(rehearsal, [here, further]) is here:
            return here
    return path[-1]


def _best(rehearsal: Rehearsal, choices: Sequence[Choice], include_seen: bool = False) -> Choice:
    """The one whose gain over the first is largest, less its standard error."""
    qualities = rehearsal.qualities(choices, include_seen)
    gains: Floats = qualities - qualities[0]
    return choices[int(np.argmax(gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(gains.shape[1])))]


def _content_unit(trained: Trained, users: Ints) -> float:
    """The weight of content that puts the best new item at the end of the list, in the median over `users`."""
    trained, new_items = replace(trained, mix=trained.mix.model_copy(update={"content": 0})), trained.exposure.new_items
    assert new_items is not None
    batch = trained.known(users[:: len(users) // _FEWEST_FOR_CONTENT + 1])
    scores = Ranker(trained).top(batch, LENGTH).scores
    last = np.where(scores > 0, scores, scores[:, :1]).min(axis=1)
    interests = trained.interests(batch).rows
    best = new_items.content.scores(interests).max(axis=1)
    useful = (best > 1e-6) & (last > 0)
    return float(np.median(last[useful] / best[useful])) if useful.any() else 1.0
