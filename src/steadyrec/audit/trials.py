"""One fit of one model, on clean or attacked ratings, and what is measured on it. This runs on the workers."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.attacks.harness import Attacked, inject
from steadyrec.attacks.picks import without_repeats
from steadyrec.attacks.probe import Probe
from steadyrec.attacks.random import Random
from steadyrec.attacks.scene import stats_of, where
from steadyrec.audit.adaptive import Adaptive, Attacker
from steadyrec.audit.choices import described
from steadyrec.audit.models import AuditedModel, Queries, Responses, weights_left
from steadyrec.data import Ratings
from steadyrec.errors import DataError, TrainingError
from steadyrec.evaluation.splits import hold_out
from steadyrec.metrics.accuracy import mae, rmse
from steadyrec.metrics.harm import attacked_item_mae, discounted_gain, list_ranks, prediction_shift, share_within
from steadyrec.metrics.ranking import list_quality
from steadyrec.models.parts.training import KEEP_FROM_WEIGHT

TOP = 10
PANEL = 300
"""Users on whom harm is measured. A hit ratio of 10% is then known to about 2 points."""
CATALOGUE = 5000
"""The most rated items, which a model that scores pair by pair has to rank beside the targets."""

_FEWEST_RATINGS = 100
_MOST_TEST_RATINGS = 100_000
# With fewer of the panel left unhijacked, a mean over them says little.
_FEWEST_MEASURABLE = 0.25
_FEWEST_TO_JUDGE, _SPARE_RATINGS = 10, 1000
# Real predictions lie at the scale's ends less often than real ratings do.
_MORE_AT_THE_ENDS = 0.25


@dataclass(frozen=True, eq=False)
class Setup:
    """What every fit shares."""

    train: Ratings
    test: Ratings
    panel: Ints
    seed: int

    @classmethod
    def of(cls, ratings: Ratings, seed: int) -> Self:
        if len(without_repeats(ratings)) < _FEWEST_RATINGS:
            rows = "distinct pairs of user and item" if ratings.is_events else "ratings"
            raise DataError(f"An audit needs at least {_FEWEST_RATINGS} {rows}.")
        train, test = hold_out(ratings, min(0.1, _MOST_TEST_RATINGS / len(ratings)), seed)
        panel = np.random.default_rng(seed).permutation(stats_of(without_repeats(train)).users)[:PANEL]
        return cls(train, without_repeats(test), panel, seed)

    @property
    def distinct(self) -> Ratings:
        """The training rows, or of events their picks."""
        return without_repeats(self.train)

    @property
    def has_votes(self) -> bool:
        """If not, a shift is the change in the target's share of the top tens."""
        return self.train.has_votes

    def testable(self) -> Flags:
        return (self.train.user_counts[self.test.users] > 0) & (self.train.item_counts[self.test.items] > 0)

    def has_not_rated(self, item: int) -> Flags:
        """The panel's users who have not rated it."""
        raters = self.train.by_item.rows
        return ~np.isin(self.panel, raters.columns[raters.span(item)])


class Sample(NamedTuple):
    """Ratings to predict. Unlike `Ratings`, there may be none."""

    users: Ints
    items: Ints
    values: Floats

    @classmethod
    def of(cls, ratings: Ratings, rows: Flags | slice) -> Self:
        return cls(ratings.users[rows], ratings.items[rows], ratings.values[rows])

    @property
    def size(self) -> int:
        return len(self.values)


class CleanFit(NamedTuple):
    model: AuditedModel
    targets: list[int]
    seed: int


class Before(NamedTuple):
    """A target in the clean fit, for each user of the panel."""

    predicted: list[float] | None
    ranks: list[float]
    item_mae: float | None

    def hit_ratio(self, users: Flags) -> float:
        return share_within(np.array(self.ranks)[users], TOP)


class AttackedFit(NamedTuple):
    model: AuditedModel
    attack: Attacker
    target: int
    before: Before
    flagged_before: list[int]
    """The users whom the defence flags with no attack."""


def measure_clean(setup: Setup, fit: CleanFit) -> dict[str, Any]:
    fit.model.warm_up(setup.train)
    started = time.perf_counter()
    shuffled = inject(setup.train, Random(accounts=0), fit.targets[:1], fit.seed)
    tested = Sample.of(setup.test, setup.testable())
    # Where most users have one rating, no held-out one can be predicted. Training rows then show the scores' scale.
    spares = Sample.of(setup.train, slice(None, None, len(setup.train) // _SPARE_RATINGS + 1))
    samples = [tested] if tested.size >= _FEWEST_TO_JUDGE else [tested, spares]
    responses = _ask(setup, fit.model, shuffled, fit.targets, samples, fit.seed)
    lists, actual = responses.lists, np.concatenate([sample.values for sample in samples])
    measures: dict[str, Any] = {"seconds": time.perf_counter() - started, "ndcg": _ndcg(setup, lists)}
    measures |= {"top": lists[:, :TOP], "rmse": None, "mae": None, "flagged": _real_flagged(responses, shuffled)}
    by_target: list[Any] = [None] * len(fit.targets)
    errors: list[float | None] = [None] * len(fit.targets)
    if responses.predicted is not None:
        predicted, on_panel = np.split(responses.predicted, [len(actual)])
        _check_on_scale(predicted, actual, setup.train)
        predicted, actual = predicted[: tested.size], tested.values
        by_target = list(on_panel.reshape(len(fit.targets), -1))
        errors = [attacked_item_mae(predicted, actual, tested.items, target) for target in fit.targets]
        measures |= {"rmse": rmse(predicted, actual), "mae": mae(predicted, actual)} if tested.size else {}
    ranks = [list_ranks(lists, target) for target in fit.targets]
    return measures | {"before": list(zip(by_target, ranks, errors, strict=True))}


def measure_attack(setup: Setup, fit: AttackedFit) -> dict[str, Any]:
    model, attack, target, before, flagged_before = fit
    if isinstance(attack, Adaptive):
        attack, attacked, *_ = attack.best(setup.train, target, model.defence, setup.seed)
    else:
        system = model.queryable(setup.train, setup.seed) if isinstance(attack, Probe) else None
        attacked = inject(setup.train, attack, target, setup.seed, system)
    tested = Sample.of(setup.test, setup.testable() & (setup.test.items == target))
    responses = _ask(setup, model, attacked, [target], [tested], setup.seed)

    non_raters = setup.has_not_rated(target)
    measurable = non_raters & ~attacked.hijacked[attacked.user_map[setup.panel]]
    measures: dict[str, Any] = {"accounts": attacked.accounts, "fake_ratings": attacked.fake_ratings.sum()}
    if isinstance(fit.attack, Adaptive):
        measures["found"] = described(attack)
    judged = attacked.fake_votes if attacked.fake_votes.any() else attacked.fake_ratings
    if responses.screening and judged.any():
        measures["caught"] = (weights_left(responses.screening)[judged] < KEEP_FROM_WEIGHT).mean()
    if responses.flagged is not None:
        measures["real_flagged"] = len(np.setdiff1d(_real_flagged(responses, attacked), flagged_before))
    if measurable.sum() <= _FEWEST_MEASURABLE * non_raters.sum():
        return measures
    earlier, later = np.array(before.ranks)[measurable], list_ranks(responses.lists, target)[measurable]
    measures["hit_ratio_before"] = before.hit_ratio(measurable)
    measures["hit_ratio"] = share_within(later, TOP)
    measures["rank_gain"] = discounted_gain(later) - discounted_gain(earlier)
    if not setup.has_votes:
        measures["shift"] = round(measures["hit_ratio"] - measures["hit_ratio_before"], 9)
    if responses.predicted is not None:
        predicted, on_panel = np.split(responses.predicted, [tested.size])
        shift = prediction_shift(np.array(before.predicted)[measurable], on_panel[measurable])
        measures["shift"] = shift / setup.train.scale.star
        measures["item_mae"] = attacked_item_mae(predicted, tested.values, tested.items, target)
    return measures


def _ask(
    setup: Setup, model: AuditedModel, data: Attacked, targets: list[int], samples: list[Sample], seed: int
) -> Responses:
    """Predictions for the rows of the `samples`, then for the panel target by target. Lists hold clean positions."""
    users = np.concatenate([*(sample.users for sample in samples), np.tile(setup.panel, len(targets))])
    items = np.concatenate([*(sample.items for sample in samples), np.repeat(targets, len(setup.panel))])
    if not setup.has_votes:
        users, items = users[:0], items[:0]
    popular = stats_of(setup.distinct).by_popularity[:CATALOGUE]
    catalogue = np.r_[popular, np.setdiff1d(targets, popular)]
    user_map, item_map = data.user_map, data.item_map
    queries = Queries(user_map[users], item_map[items], user_map[setup.panel], item_map[catalogue])
    responses = model.answer(data.ratings, queries, seed)
    if responses.predicted is not None and not np.isfinite(responses.predicted).all():
        raise TrainingError("Some of its predictions are NaN.")
    return responses._replace(lists=np.where(responses.lists < 0, -1, np.argsort(item_map)[responses.lists]))


def _real_flagged(responses: Responses, data: Attacked) -> Ints:
    """The flagged users, as clean positions. A hijacked account is rightly flagged, so it is left out."""
    return np.flatnonzero([] if responses.flagged is None else (responses.flagged & ~data.hijacked)[data.user_map])


def _check_on_scale(predicted: Floats, actual: Floats, ratings: Ratings) -> None:
    """Scores that are no ratings get clipped to one end of the scale, where they would seem never to shift."""
    astray = abs(predicted.mean() - actual.mean()) > ratings.scale.star
    stuck = np.isin(predicted, ratings.scale).mean() > np.isin(actual, ratings.scale).mean() + _MORE_AT_THE_ENDS
    if astray or stuck:
        raise TrainingError("Its scores are not on the rating scale. If it only ranks, declare it ranking_only.")


def _ndcg(setup: Setup, lists: Ints) -> float | None:
    tests = setup.test.by_user.rows.take(setup.panel)
    liked = where(tests, tests.values >= stats_of(setup.distinct).mean)
    judges = np.flatnonzero(liked.lengths)
    return list_quality(lists[judges, :TOP], liked.take(judges), setup.train.n_items).ndcg if len(judges) else None
