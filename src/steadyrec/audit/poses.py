"""The kinds of attack that the adaptive attacker tries: where it starts with each, and the dials that it turns."""

from typing import Any, Literal, NamedTuple

from steadyrec.attacks.base import Attack
from steadyrec.attacks.change import Change
from steadyrec.attacks.community import Community
from steadyrec.attacks.framing import Framing
from steadyrec.attacks.tailored import Tailored

PoseName = Literal["tailored", "framing", "community", "change"]

EXTREME = 6.0
"""Stars of lift that put every vote at the end of the scale."""
LIFTS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, EXTREME)


class Pose(NamedTuple):
    attack: type[Attack]
    openings: tuple[dict[str, Any], ...]
    """The settings to try first. A `lift` must be one of `LIFTS`."""
    dials: dict[str, tuple[Any, ...]]
    effort: float = 0.5
    """Its share of the attacker's `rehearsals`."""
    needs_times: bool = False


_PACES, _SPREADS = ("drip", "burst"), (0.0, 0.5, 1.0)

POSES: dict[PoseName, Pose] = {
    "tailored": Pose(
        Tailored,
        # From the most harmful to the best hidden. The first that passes leaves the later ones little to add.
        (
            {"originals": "harsh", "lift": EXTREME},
            {"originals": "anyone", "lift": EXTREME},
            {"originals": "audience", "lift": 2.0, "spread": 1.0},
            {"originals": "audience", "lift": 1.25, "spread": 1.0, "noise": 0.5},
        ),
        {
            "originals": ("anyone", "audience", "harsh", "lenient", "brief"),
            "swap": (0.0, 0.2, 0.4, 0.6, 1.0),
            "noise": (0.0, 0.5, 1.0),
            "spread": _SPREADS,
            "pace": _PACES,
        },
        effort=1.0,
    ),
    "framing": Pose(
        Framing,
        ({"vote": "oppose", "pace": "drip"}, {"vote": "repeat"}, {"vote": "omit", "copies": 2}),
        {"vote": ("repeat", "omit", "oppose"), "keep": (0.5, 0.8, 1.0), "copies": (1, 2, 4), "pace": _PACES},
    ),
    "community": Pose(
        Community,
        ({"lift": 1.0}, {"lift": 1.5, "pace": "drip", "devotion": 0.0}),
        {"niche": (4, 8, 16), "turnout": (0.3, 0.6, 0.9), "keep": (0.1, 0.2, 0.4), "spread": _SPREADS, "pace": _PACES},
    ),
    "change": Pose(
        Change,
        ({"lift": 2.5}, {"lift": 2.5, "rate": 4.0, "wave": 0.3}),
        {"rate": (1.0, 2.0, 4.0, 10.0), "wave": (0.0, 0.3, 0.6), "swap": (0.2, 0.4, 1.0), "spread": _SPREADS},
        needs_times=True,
    ),
}
