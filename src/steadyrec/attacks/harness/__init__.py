"""Put an attack's profiles into a copy of the ratings, so that nothing but their behaviour gives them away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.harness.ids import new_ids
from steadyrec.attacks.harness.times import burst_start, fake_times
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
    rng, calendar = np.random.default_rng([seed, *aimed]), stats_of(ratings).calendar
    start = burst_start(calendar, aimed, rng) if calendar and attack.pace == "burst" else None
    scene = Scene(ratings, aimed, attack.direction, account_count(ratings, attack), attack.filler, rng, start, system)
    profiles = attack.profiles(scene) if scene.count else Profiles(scene.votes())
    votes = scene.votes() if profiles.votes is None else profiles.votes
    _check(attack, scene, profiles.fillers, votes)
    return _merged(scene, attack, profiles._replace(fillers=without(profiles.fillers, votes)), votes)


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


def _merged(scene: Scene, attack: Attack, profiles: Profiles, votes: Rows) -> Attacked:
    clean, rng, fillers = scene.ratings, scene.rng, profiles.fillers
    made = votes.height if profiles.hijacked is None else 0
    accounts = clean.n_users + np.arange(made) if profiles.hijacked is None else profiles.hijacked
    values = snapped(_obfuscated(scene, attack, votes, fillers), clean.grid)
    times = None
    if clean.times is not None:
        calendar = scene.stats.calendar
        times = fake_times(scene, calendar, votes, profiles) if calendar else np.full(len(values), np.nan)
    set_by_attack: dict[str, Floats] = {}
    if clean.trust is not None:
        given = rng.choice(clean.trust, len(values)) if attack.trust is None else np.full(len(values), attack.trust)
        set_by_attack["trust"] = np.concatenate([clean.trust, given], dtype=np.float32)
    names = new_ids(clean.user_ids.labels, made, rng)
    users, items = accounts[np.r_[votes.owners, fillers.owners]], np.r_[votes.columns, fillers.columns]
    # A stream of its own, so that the attack is the same with and without attributes.
    whole = clean.with_simulated(names.labels, users, items, values, times, rng.spawn(1)[0])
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
        fake_votes=fake & (rows < len(clean) + len(votes.values)),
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
