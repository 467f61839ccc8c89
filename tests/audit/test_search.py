from math import ceil

from hypothesis import given
from hypothesis import strategies as st

from steadyrec.audit.search import PRECISION, Point, cheapest, proposals

CAP = 1000


def search(*attacks, start=(10, 50, 250)):
    lines = [{accounts: attack(accounts) for accounts in start} for attack in attacks]
    trials = 0
    while wanted := proposals(lines, CAP):
        for _, line, accounts in wanted:
            assert 0 < accounts <= CAP
            assert accounts not in lines[line]
            lines[line][accounts] = attacks[line](accounts)
        trials += len(wanted)
    return cheapest(lines), trials, lines


def saturating(cost, ceiling=3.0):
    """Harm as a mean moves: in proportion at first, then less and less."""
    return lambda accounts: Point(round(ceiling * accounts / (accounts + cost * (ceiling - 1)), 9))


def near(found, cost):
    return cost <= found <= max(cost + 1, ceil(cost / (1 - PRECISION)))


@given(st.lists(st.integers(1, CAP), min_size=1, max_size=4), st.floats(1.2, 8))
def test_it_finds_the_cheapest_of_several_attacks(costs, ceiling):
    (found, _), trials, _ = search(*(saturating(cost, ceiling) for cost in costs))
    assert near(found, min(costs))
    assert trials <= 8 * len(costs)


@given(st.integers(1, 700), st.floats(1.3, 3))
def test_it_finds_a_window_below_the_size_that_a_defence_catches(cost, width):
    def defended(accounts):
        return Point(0.02, caught=1) if accounts > cost * width else saturating(cost)(accounts)

    assert near(search(defended)[0][0], cost)


def test_a_sudden_step_is_found():
    assert near(search(lambda accounts: Point(5.0 if accounts >= 137 else 0.0))[0][0], 137)


def test_not_reached_means_that_the_cap_was_tried():
    found, _, [line] = search(saturating(5000))
    assert (found, max(line)) == (None, CAP)


def test_an_attack_that_always_fails_is_not_tried_for_ever():
    assert search(lambda accounts: None)[:2] == (None, 0)


@given(st.randoms(use_true_random=False))
def test_it_ends_whatever_the_model_does(random):
    def erratic(accounts):
        return None if random.random() < 0.1 else Point(random.uniform(-1, 1.2), random.random())

    assert search(erratic, erratic)[1] < 200
