"""Each attack does what its name means."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.arrays import Rows
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.gradient import surrogate_of, sweep
from steadyrec.attacks.harness import inject
from steadyrec.attacks.harness.ids import new_ids
from steadyrec.attacks.probe import Probe
from steadyrec.attacks.scene import Scene, choose_targets, stats_of
from steadyrec.data.synthetic import generate
from steadyrec.errors import SettingsError
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.registry import ATTACKS
from tests.support import ratings_of, two_camps

SITE = generate(users=400, items=200, ratings=16_000)
STATS = stats_of(SITE)
TARGET = int(choose_targets(SITE, 1)[0])


def fakes(name, ratings=SITE, target=TARGET, **options):
    """The fillers and the votes, with items as clean positions."""
    result = inject(ratings, ATTACKS.create(name, **{"accounts": 200, **options}), target)
    items = np.argsort(result.item_map)[result.ratings.items]
    table = pl.DataFrame({"user": result.ratings.users, "item": items, "rating": result.ratings.values})
    return table.filter(result.fake_ratings & ~result.fake_votes), table.filter(result.fake_votes)


def agreement(fillers):
    return np.corrcoef(fillers["rating"], STATS.item_means[fillers["item"]])[0, 1]


def in_every_profile(fillers):
    return fillers.filter(pl.len().over("item") == 200)


def scene_of(count, targets=(TARGET,)):
    return Scene(SITE, np.array(targets), "push", count, 0.1, np.random.default_rng(0))


def test_random_ignores_item_means_and_average_follows_them():
    assert abs(agreement(fakes("random")[0])) < 0.05
    assert agreement(fakes("average")[0]) > 0.3
    exact, votes = fakes("average", exact=True)
    assert np.abs(exact["rating"].to_numpy() - STATS.item_means[exact["item"]]).max() <= 0.5 + 1e-6
    assert set(votes["rating"]) == {5}


def test_filler_size_fixes_lengths_and_otherwise_they_are_real_ones():
    assert set(fakes("average", filler=0.1)[0]["user"].value_counts()["count"]) == {20}
    lengths = fakes("average")[0]["user"].value_counts()["count"] + 1
    assert set(lengths) <= set(SITE.user_counts)
    assert lengths.median() == pytest.approx(np.median(SITE.user_counts), rel=0.25)


def test_bandwagons_select_the_hits_or_the_flops():
    hits = in_every_profile(fakes("bandwagon", popular=3)[0])
    assert (set(hits["item"]), set(hits["rating"])) == (set(STATS.by_popularity[:3]), {5})
    fillers, votes = fakes("reverse-bandwagon", disliked=4)
    flops = in_every_profile(fillers)
    assert flops["item"].n_unique() == 4
    assert set(flops["rating"]) == set(votes["rating"]) == {1}
    assert STATS.item_means[flops["item"]].max() < np.quantile(STATS.item_means, 0.15)


def test_segment_praises_its_items_and_condemns_the_rest():
    fillers, _ = fakes("segment", two_camps(), 0, selected=(2, "4"))
    assert set(fillers.filter(rating=5)["item"]) == {2, 4}
    assert set(fillers["rating"]) == {1, 5}
    assert fakes("segment")[0].filter(rating=5)["item"].n_unique() == 5
    with pytest.raises(SettingsError, match="'nothing' is not in the ratings"):
        fakes("segment", selected=("nothing",))


def test_love_hate_uses_both_ends():
    fillers, votes = fakes("love-hate")
    assert (set(fillers["rating"]), set(votes["rating"])) == ({5}, {1})


def test_noise_has_no_votes():
    uniform, votes = fakes("uniform-noise", target=[])
    assert votes.is_empty()
    assert uniform["rating"].value_counts(normalize=True)["proportion"].to_list() == pytest.approx([0.2] * 5, abs=0.02)
    assert fakes("gaussian-noise", target=[])[0]["rating"].mean() == pytest.approx(STATS.mean, abs=0.1)


def test_popular_fillers():
    assert set(fakes("average-over-popular")[0]["item"]) <= set(STATS.by_popularity[:41])
    counts = np.bincount(fakes("mimic")[0]["item"], minlength=SITE.n_items)
    assert np.corrcoef(counts, SITE.item_counts)[0, 1] > 0.9


@pytest.mark.parametrize("length", [2, 30])
def test_both_ways_to_draw_follow_the_odds(length):
    odds = np.r_[np.full(10, 5.0), np.ones(190)]
    drawn = scene_of(2000).draw(np.arange(200), odds, np.full(2000, length)).columns
    rng = np.random.default_rng(1)
    expected = np.array([rng.choice(200, length, replace=False, p=odds / odds.sum()) for _ in range(2000)])
    assert (drawn < 10).mean() == pytest.approx((expected < 10).mean(), rel=0.1)


@pytest.mark.parametrize("name", ["copy", "power-user"])
def test_copies_are_real_profiles(name):
    def profiles(table):
        return {frozenset(part.select("item", "rating").rows()) for part in table.partition_by("user")}

    real = pl.DataFrame({"user": SITE.users, "item": SITE.items, "rating": SITE.values}).filter(
        pl.col("item") != TARGET
    )
    copies = profiles(fakes(name, accounts=20)[0])
    assert len(copies) == 20
    assert copies <= profiles(real)
    assert (min(map(len, copies)) >= np.sort(SITE.user_counts)[-20] - 1) == (name == "power-user")


def test_a_hijacks_cover_replaces_no_real_rating():
    result = inject(SITE, ATTACKS.create("hijack", accounts=30, cover=10), TARGET)
    added = np.bincount(result.ratings.users[result.fake_ratings & ~result.fake_votes], minlength=SITE.n_users)
    assert 5 < added[result.hijacked].mean() < added.max() == 10
    assert not result.ratings.to_frame().select("user", "item").is_duplicated().any()


def test_hijack_adds_votes_to_accounts_that_exist_and_nothing_else():
    result = inject(SITE, ATTACKS.create("hijack", pace="drip", accounts=50), TARGET)
    assert (result.ratings.n_users, len(result.ratings)) == (SITE.n_users, len(SITE) + 50)
    assert not result.fake_accounts.any()
    voters = np.argsort(result.user_map)[result.ratings.users[result.fake_ratings]]
    assert (result.ratings.times[result.fake_ratings] >= STATS.calendar.user_debuts[voters]).all()


def test_a_ring_works_many_items():
    counts = dict(fakes("ring")[1]["item"].value_counts().rows())
    assert counts.pop(TARGET) == 200
    assert list(counts.values()) == pytest.approx([120] * 9, abs=25)


def test_exposure_keeps_the_mean_and_joins_the_hits():
    fillers, votes = fakes("exposure")
    assert votes["rating"].mean() == pytest.approx(STATS.item_means[TARGET], abs=0.1)
    assert SITE.item_counts[fillers["item"]].mean() > SITE.item_counts[SITE.items].mean()


def test_obfuscations():
    def spreads(**options):
        fillers = fakes("average", exact=True, filler=0.2, **options)[0]
        leads = fillers.with_columns(lead=pl.col("rating") - STATS.item_means[fillers["item"]])
        each = leads.group_by("user").agg(within=pl.std("lead"), between=pl.mean("lead"))
        return each["within"].mean(), each["between"].std()

    plain, noisy, shifted = spreads(), spreads(noise=1), spreads(user_shift=1)
    assert noisy[0] > 2 * plain[0]
    assert shifted[1] > 0.7 > 3 * noisy[1]
    assert dict(fakes("average", target_shift=0.25)[1]["rating"].value_counts().rows()) == {4: 50, 5: 150}


@pytest.mark.parametrize(
    ("grid", "pushed", "nuked"), [(np.arange(11.0), 8, 2), (np.arange(1, 11) / 2, 4, 1.5), ([0.0, 1.0], 1, 0)]
)
def test_softened_votes_stop_a_star_short_on_any_scale(grid, pushed, nuked):
    ratings = ratings_of([(user, user % 2, value) for user, value in enumerate(grid)])
    for direction, expected in (("push", pushed), ("nuke", nuked)):
        assert set(fakes("random", ratings, 0, target_shift=1, direction=direction)[1]["rating"]) == {expected}


def test_tailored_votes_sit_a_lift_above_honest_ones():
    assert fakes("tailored", lift=0.7)[1]["rating"].mean() == pytest.approx(STATS.item_means[TARGET] + 0.7, abs=0.15)
    harsh, lenient = (fakes("tailored", originals=kind)[0]["rating"].mean() for kind in ("harsh", "lenient"))
    assert harsh < STATS.mean - 0.1 < STATS.mean + 0.1 < lenient


def test_a_probe_rates_what_the_system_predicts():
    class Gloomy:
        def predict_all(self, batch):
            return np.full((batch.size, SITE.n_items), 2.0, np.float32)

    result = inject(SITE, Probe(accounts=10, filler=0.25, opening=5), TARGET, system=Gloomy())
    values = result.ratings.values[result.fake_ratings]
    assert len(values) == 10 * (1 + round(0.25 * len(STATS.by_popularity)))
    assert (values == 2).sum() >= len(values) - 10 * (1 + 5)


def test_the_gradient_matches_finite_differences():
    scene = scene_of(6, targets=choose_targets(SITE, 2))
    fillers, items = scene.around_item_means(scene.draw()), surrogate_of(SITE).items
    slopes = sweep(scene, fillers, items).slopes
    for entry in (0, 33, 119):
        nudge = np.eye(len(slopes))[entry] * 1e-3
        up, down = (
            sweep(scene, fillers._replace(values=fillers.values + step), items).harm for step in (nudge, -nudge)
        )
        assert slopes[entry] == pytest.approx((up - down) / 2e-3, rel=1e-4)


def test_gradient_poisoning_beats_the_attack_it_starts_from():
    def pushed(name):
        result = inject(SITE, ATTACKS.create(name, accounts=8), TARGET)
        return fit_scorer(result.ratings, "bayes-mf").predict(result.user_map, result.targets.repeat(400)).mean()

    assert pushed("gradient") > pushed("mimic") + 0.05


def test_targets_follow_the_protocol():
    for direction, sign in (("push", -1), ("nuke", 1)):
        targets = choose_targets(SITE, 5, direction)
        assert ((SITE.item_counts[targets] >= 20) & (SITE.item_counts[targets] <= 60)).all()
        assert (sign * (STATS.item_means[targets] - STATS.mean) > 0).all()
        assert (choose_targets(SITE, 2, direction) == targets[:2]).all()


@pytest.mark.parametrize(
    ("items", "values", "fault"), [([1, 1], [3, 3], "twice"), ([999], [3], "items of"), ([1], [np.nan], "finite")]
)
def test_a_faulty_attack_is_refused(items, values, fault):
    class Faulty(Attack):
        name = "faulty"

        def profiles(self, scene):
            return Profiles(Rows.single(np.array(items), np.array(values)))

    with pytest.raises(SettingsError, match=fault):
        inject(SITE, Faulty(accounts=1), TARGET)


@pytest.mark.parametrize(
    ("real", "pattern", "hidden"),
    [
        (pl.Series(range(1, 50)), r"^[5-6]\d$", False),
        (pl.Series(range(100, 1000, 9)), r"^\d{3}$", True),
        (pl.Series(np.arange(250, dtype=np.uint8)), r"^2[56]\d$", False),
        (pl.Series([1.0, 5.0, 900.0]), r"^\d+\.0$", True),
        (pl.Series([f"user{n:04}" for n in range(0, 900, 7)]), r"^user0\d{3}$", True),
        (pl.Series([f"{n * 2654435761 % 2**32:08x}" for n in range(200)]), r"^[0-9a-f]{8}$", True),
    ],
)
def test_new_ids_look_like_the_real_ones(real, pattern, hidden):
    names = new_ids(real, 12, np.random.default_rng(0))
    assert names.labels.cast(pl.String).str.contains(pattern).all()
    assert names.hidden == hidden


@given(
    st.lists(st.text(max_size=4) | st.from_regex(r"u?-?[0-9]{1,20}", fullmatch=True), min_size=1, unique=True)
    | st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, unique=True),
    st.integers(0, 30),
)
def test_new_ids_are_new(real, count):
    labels = new_ids(pl.Series(real), count, np.random.default_rng(0)).labels
    assert len({*map(str, real), *map(str, labels)}) == len(real) + count
