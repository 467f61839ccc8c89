"""What an attack is: settings that make fake profiles. `harness.inject` does the rest."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.attacks.scene import Direction, Scene
from steadyrec.settings import Component


def _from_percent(given: Any) -> Any:
    written = isinstance(given, str) and given.strip().endswith("%")
    return float(given.strip().removesuffix("%")) / 100 if written else given


Percentable = BeforeValidator(_from_percent)
Share = Annotated[float, Field(ge=0, le=1), Percentable]
Pace = Literal["burst", "drip"]


class Profiles(NamedTuple):
    """One row for each account. Values may lie off the grid."""

    fillers: Rows
    """The ratings that disguise an account. Those on an item that the account votes on are dropped."""
    votes: Rows | None = None
    """The ratings that the attack is about. By default `Scene.votes()`: the end of the scale on every target."""
    hijacked: Ints | None = None
    """The real users who cast the ratings, if no accounts are made. They must not have rated these items."""
    visits: Floats | None = None
    """When each account votes, in seconds since 1970, if the attack chooses that itself. By default `pace` does."""
    one_sitting: bool = False
    """Whether an account's fillers follow its visit within the hour. By default they keep a real user's rhythm."""


class Attack(Component):
    insider: ClassVar[bool] = False
    """Whether it takes more than the totals that a site shows: users' own ratings, or their accounts."""
    targeted: ClassVar[bool] = True

    direction: Direction = "push"
    """Whether to raise the targets or to sink them."""
    size: Annotated[float, Field(ge=0, le=10), Percentable] = 0.05
    """Fake accounts as a share of the real users."""
    accounts: NonNegativeInt | None = None
    """An exact number of fake accounts, in place of `size`."""
    filler: Share | None = None
    """Filler ratings in each profile, as a share of the items. By default lengths are drawn from real users."""
    pace: Pace = "burst"
    """Votes fall within two weeks, or drip in with the site's traffic over the target's life."""
    noise: NonNegativeFloat = 0.0
    """Noise injection: the deviation, in stars, of noise added to each filler rating."""
    user_shift: NonNegativeFloat = 0.0
    """User shifting: the deviation, in stars, of one offset added to all the fillers of a profile."""
    target_shift: Share = 0.0
    """Target shifting: the share of the votes that stop one star short of the end of the scale."""
    trust: Share | None = None
    """The fake ratings' trust, where the data has that column. By default it is drawn from the real ratings."""

    @abstractmethod
    def profiles(self, scene: Scene) -> Profiles:
        """`scene.count` profiles, drawn with `scene.rng`."""
