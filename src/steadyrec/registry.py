"""Names to classes. A member lives in the module of its name, so adding that file is all it takes to register it."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from steadyrec.errors import SettingsError
from steadyrec.settings import Settings

if TYPE_CHECKING:
    from steadyrec.attacks.base import Attack
    from steadyrec.defences.base import Defence
    from steadyrec.detectors.base import Detector
    from steadyrec.models.base import Recommender

Member = TypeVar("Member", bound=Settings)


@dataclass(frozen=True)
class Registry(Generic[Member]):
    noun: str
    package: str

    def names(self) -> list[str]:
        return [name for name in self._candidates() if self._class_in_module(name)]

    def find(self, name: str) -> type[Member]:
        found = self._class_in_module(name) if name in self._candidates() else None
        if found is None:
            raise SettingsError(f"There is no {self.noun} {name!r}. Choose from: {', '.join(self.names())}.")
        return found

    def create(self, member: str | Member, /, **options: Any) -> Member:
        """From a name, or from settings that are already made, such as those of a user's own class."""
        if isinstance(member, Settings):
            return type(member)(**{**dict(member), **options}) if options else member
        return self.find(member)(**options)

    def holds(self, member: Member) -> bool:
        """Whether it is built in, so that its name alone finds it again."""
        name = getattr(member, "name", "")
        return name in self._candidates() and self._class_in_module(name) is type(member)

    def _candidates(self) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(import_module(self.package).__path__)]

    def _class_in_module(self, name: str) -> type[Member] | None:
        module = import_module(f"{self.package}.{name.replace('-', '_')}")
        classes = (value for value in vars(module).values() if isinstance(value, type))
        own = (each for each in classes if each.__module__.startswith(module.__name__))
        return next((each for each in own if vars(each).get("name") == name), None)


MODELS: "Registry[Recommender]" = Registry("model", "steadyrec.models")
DEFENCES: "Registry[Defence]" = Registry("defence", "steadyrec.defences")
DETECTORS: "Registry[Detector]" = Registry("detector", "steadyrec.detectors")
ATTACKS: "Registry[Attack]" = Registry("attack", "steadyrec.attacks")
