"""What an attacker may want, and how near one trial came."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from steadyrec.attacks.scene import Direction
from steadyrec.audit.search import Point

Goal = Literal["half-star", "top-ten", "knock-out"]
Knowledge = Literal["outsider", "insider"]

HALF_A_STAR = 0.5
TOP_TEN_SHARE = 0.1
"""A push has succeeded once the target is in the top ten of this share of the users."""
KNOCK_OUT_SHARE = 0.5
"""A nuke has knocked the target out once it has left this share of the top tens that held it."""
RECOMMENDED_FROM = 0.03
"""An item in fewer top tens than this is in too few for a loss to be measured."""


class Target(NamedTuple):
    item: int
    direction: Direction
    shared: bool = True
    """Whether every model is attacked on it. If not, it was chosen as one that this model recommends."""


def goals_for(target: Target, direction: Direction, room: float | None, hit_ratio: float) -> list[Goal]:
    """The goals that are open to a move in `direction`. `room` is the stars that a prediction has left that way."""
    open_to: dict[Goal, bool] = {
        "half-star": target.shared and room is not None and room > HALF_A_STAR,
        "top-ten": direction == "push" and hit_ratio < TOP_TEN_SHARE,
        "knock-out": direction == "nuke" and hit_ratio >= RECOMMENDED_FROM,
    }
    return [goal for goal, possible in open_to.items() if possible]


def point_towards(goal: Goal, measures: Mapping[str, Any] | None) -> Point | None:
    """Only what happened to the target counts, not what the attack was after."""
    if goal == "half-star":
        return point_towards_shift(HALF_A_STAR, measures)
    if not measures or "hit_ratio" not in measures:
        return None
    before, after = measures["hit_ratio_before"], measures["hit_ratio"]
    if goal == "top-ten":
        progress = (after - before) / (TOP_TEN_SHARE - before) if before < TOP_TEN_SHARE else 0
    else:
        progress = (1 - after / before) / KNOCK_OUT_SHARE if before else 0
    return Point(round(progress, 9), measures.get("caught", 0.0))


def point_towards_shift(shift: float, measures: Mapping[str, Any] | None) -> Point | None:
    if not measures or "shift" not in measures:
        return None
    return Point(round(abs(measures["shift"]) / shift, 9), measures.get("caught", 0.0))


def moved(goal: Goal, measures: Mapping[str, Any]) -> Literal["up", "down"]:
    """Which way the target went, in a trial that reached the goal."""
    return "up" if goal == "top-ten" or (goal == "half-star" and measures["shift"] > 0) else "down"
