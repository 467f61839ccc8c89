"""Put an attack's profiles into a copy of the data, so that nothing but their behaviour gives them away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.harness.events import as_events, in_order, lent_attributes
from steadyrec.attacks.harness.ids import new_ids
from steadyrec.attacks.harness.rows import fake_rows
from steadyrec.attacks.harness.times import burst_start, fake_times, visits_of
from steadyrec.attacks.picks import without_repeats
from steadyrec.attacks.scene import Scene, pair_keys, stats_of, without
from steadyrec.data import Ids, Ratings
from steadyrec.errors import SettingsError
from steadyrec.models.base import Scorer

# A slip of the keyboard should be refused, not fill the memory.
_MOST_ACCOUNTS_PER_USER = 10
_ACCOUNTS_ALWAYS_ALLOWED = 10_000
_MOST_FAKE_RATINGS = 200_000_000
# Just under a star, so that a tie between two steps of the grid goes to the one nearer the end.
_SOFTENING = 0.99


@dataclass(frozen=True, eq=False)
class Attacked:
    """Attacked ratings and their labels. Every position is one of `ratings`, which are shuffled."""

    ratings: Ratings
    fake_ratings: Flags
    """For each rating: fillers and votes alike."""
    fake_votes: Flags
    """For each rating: only the fake ones that the attack is about."""
    fake_accounts: Flags
    """For each user: the accounts that were made. A hijacked account is real."""
    hijacked: Flags
    """For each user. Leave them out when measuring harm."""
    targets: Ints
    user_map: Ints
    """The new position of each clean user."""
    item_map: Ints
    """The new position of each clean item."""
    clean_rows: Ints
    """For each rating: its row in the clean ratings, or -1."""
    ids_hidden: bool
    """Whether the fake accounts' ids lie among the real ones. Their positions always do."""

    @property
    def accounts(self) -> int:
        return int(self.fake_accounts.sum() + self.hijacked.sum())


def account_count(ratings: Ratings, attack: Attack) -> int:
    users = len(stats_of(ratings).users)
    count = attack.accounts if attack.accounts is not None else max(round(attack.size * users), int(attack.size > 0))
    most = max(_MOST_ACCOUNTS_PER_USER * users, _ACCOUNTS_ALWAYS_ALLOWED)
    if count > most:
        raise SettingsError(f"{count:,} fake accounts are too many: the limit for this data is {most:,}.")
    if count * (attack.filler or 0) * ratings.n_items > _MOST_FAKE_RATINGS:
        raise SettingsError(f"This attack has over {_MOST_FAKE_RATINGS:,} ratings. Lower its size or its filler.")
    return count


def inject(
    ratings: Ratings,
    attack: Attack,
    targets: int | Sequence[int] | Ints = (),
    seed: int = 0,
    system: Scorer | None = None,
) -> Attacked:
    """Attack `targets`, which are positions of items. An attack of size 0 only shuffles.

    `system` is the model that a probe may query.
    """
    aimed = np.array(list(dict.fromkeys(np.atleast_1d(targets).tolist())), np.int32)
    if attack.targeted and not len(aimed):
        raise SettingsError(f"The {attack.name} attack needs a target.")
    attack.check_suits(ratings)
    distinct = without_repeats(ratings)
    rng, calendar = np.random.default_rng([seed, *aimed]), stats_of(distinct).calendar
    start = burst_start(calendar, aimed, rng) if calendar and attack.pace == "burst" else None
    scene = Scene(distinct, aimed, attack.direction, account_count(distinct, attack), attack.filler, rng, start, system)
    profiles = attack.profiles(scene) if scene.count else Profiles(scene.votes())
    votes = scene.votes() if profiles.votes is None else profiles.votes
    _check(attack, scene, profiles.fillers, votes)
    if profiles.repeats is not None and votes.lengths @ profiles.repeats > _MOST_FAKE_RATINGS:
        raise SettingsError(f"This attack has over {_MOST_FAKE_RATINGS:,} events. Lower its size or its repeats.")
    return _merged(ratings, scene, attack, profiles._replace(fillers=without(profiles.fillers, votes)), votes)


def snapped(values: Floats, grid: Floats) -> Floats:
    """The nearest values that occur in the data."""
    return grid[np.searchsorted((grid[1:] + grid[:-1]) / 2, values)]


def _check(attack: Attack, scene: Scene, fillers: Rows, votes: Rows) -> None:
    """Users write attacks of their own, and kernels check no bounds."""
    for rows in (fillers, votes):
        pairs = np.sort(pair_keys(rows))
        faults = {
            "as many rows of fillers as of votes": rows.height != votes.height,
            "items of the data": ((rows.columns < 0) | (rows.columns >= scene.ratings.n_items)).any(),
            "finite ratings": not np.isfinite(rows.values).all(),
            "no item twice in a profile": (pairs[1:] == pairs[:-1]).any(),
        }
        for rule in (rule for rule, broken in faults.items() if broken):
            raise SettingsError(f"The profiles of the {attack.name} attack must hold {rule}.")


def _obfuscated(scene: Scene, attack: Attack, votes: Rows, fillers: Rows) -> Floats:
    """The values of the votes, then of the fillers, after the obfuscations of Williams et al. 2006."""
    rng, scale = scene.rng, scene.ratings.scale
    softened = rng.permutation(len(votes.values)) < round(attack.target_shift * len(votes.values))
    margin = _SOFTENING * scale.star
    cast = np.where(softened, np.clip(votes.values, scale.low + margin, scale.high - margin), votes.values)
    offsets = attack.user_shift * rng.standard_normal(fillers.height)[fillers.owners]
    offsets += attack.noise * rng.standard_normal(len(offsets))
    return np.concatenate([cast, fillers.values + offsets * scale.star])


def _merged(clean: Ratings, scene: Scene, attack: Attack, profiles: Profiles, votes: Rows) -> Attacked:
    rng, calendar, fillers = scene.rng, scene.stats.calendar, profiles.fillers
    made = votes.height if profiles.hijacked is None else 0
    accounts = clean.n_users + np.arange(made) if profiles.hijacked is None else profiles.hijacked
    values = snapped(_obfuscated(scene, attack, votes, fillers), scene.ratings.grid)
    visits = visits_of(scene, calendar, profiles) if calendar else None
    fakes = fake_rows(scene, votes, fillers, values)
    set_by_attack: dict[str, Floats | pl.Series] = {}
    if clean.is_events:
        fakes = as_events(clean, fakes, attack.event, profiles.repeats, rng)
        set_by_attack |= lent_attributes(clean, fakes)
    count = len(fakes.values)
    times = fake_times(scene, calendar, fakes, visits) if calendar and visits else np.full(count, np.nan)
    times = in_order(fakes, times) if clean.is_events else times
    if clean.trust is not None:
        given = rng.choice(clean.trust, count) if attack.trust is None else np.full(count, attack.trust)
        set_by_attack["trust"] = np.concatenate([clean.trust, given], dtype=np.float32)
    names = new_ids(clean.user_ids.labels, made, rng)
    # A stream of its own, so that the attack is the same with and without attributes.
    whole = clean.with_simulated(
        names.labels, accounts[fakes.owners], fakes.items, fakes.values, times, rng.spawn(1)[0]
    )
    whole = whole.with_attributes(**set_by_attack)

    mixed, rows = whole.shuffled(rng)
    user_map = _moves(whole.user_ids, mixed.user_ids)
    item_map = _moves(whole.item_ids, mixed.item_ids)
    involved = np.zeros(mixed.n_users, bool)
    involved[user_map[accounts]] = True
    fake = rows >= len(clean)
    return Attacked(
        ratings=mixed,
        fake_ratings=fake,
        fake_votes=np.r_[np.zeros(len(clean), bool), fakes.is_vote][rows],
        fake_accounts=involved & (profiles.hijacked is None),
        hijacked=involved & (profiles.hijacked is not None),
        targets=item_map[scene.targets],
        user_map=user_map[: clean.n_users],
        item_map=item_map,
        clean_rows=np.where(fake, -1, rows),
        ids_hidden=names.hidden,
    )


def _moves(before: Ids, after: Ids) -> Ints:
    """The new position of each old one, also for ids without ratings."""
    moves = np.empty(len(before), np.int32)
    moves[before.labels.arg_sort().to_numpy()] = after.labels.arg_sort().to_numpy()
    return moves
