"""What an attack is: settings that make fake profiles. `harness.inject` does the rest."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.attacks.picks import rows_of_kind
from steadyrec.attacks.scene import Direction, Scene
from steadyrec.data import Dataset
from steadyrec.errors import SettingsError
from steadyrec.settings import Component


def _from_percent(given: Any) -> Any:
    written = isinstance(given, str) and given.strip().endswith("%")
    return float(given.strip().removesuffix("%")) / 100 if written else given


Percentable = BeforeValidator(_from_percent)
Share = Annotated[float, Field(ge=0, le=1), Percentable]
Pace = Literal["burst", "drip"]

_ABOUT_VOTES = {"direction", "noise", "user_shift", "target_shift", "lift", "spread", "devotion"}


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
    repeats: Ints | None = None
    """On events: how many more times each account repeats its event on each target."""


class Attack(Component):
    insider: ClassVar[bool] = False
    """Whether it takes more than the totals that a site shows: users' own ratings, or their accounts."""
    targeted: ClassVar[bool] = True
    needs_votes: ClassVar[bool] = False
    """Whether it lies in how items are rated. Other attacks run on events too, where only their items count."""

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
    event: str | None = None
    """The kind of the events on the targets, such as "buy". By default they are of the kinds that real ones are."""

    @abstractmethod
    def profiles(self, scene: Scene) -> Profiles:
        """`scene.count` profiles, drawn with `scene.rng`."""

    def check_suits(self, data: Dataset) -> None:
        """Refuse what would silently be another attack on this kind of data."""
        if self.event is not None and not data.is_events:
            raise SettingsError("Ratings have no kinds of event, so the setting `event` does not apply.")
        if self.event is not None:
            rows_of_kind(data, self.event)
        if data.has_votes:
            return
        lacking = "events have none" if data.is_events else "these ratings are all equal"
        if self.needs_votes:
            raise SettingsError(
                f"The {self.name} attack needs high and low ratings, and {lacking}. "
                "Try random, bandwagon, copy, click-farm, trend-buying, co-visitation or revadv."
            )
        for name, value in self.model_dump(include=_ABOUT_VOTES, exclude_defaults=True).items():
            if value != "push":
                raise SettingsError(f"{self.name}: {name}={value} needs high and low ratings, and {lacking}.")
