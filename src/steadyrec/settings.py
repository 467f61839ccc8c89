"""The base of every settings class: recommenders, attacks, detectors, defences and experiments."""

from numbers import Integral
from typing import Any, ClassVar

import pydantic

from steadyrec.errors import SettingsError


class Settings(pydantic.BaseModel):
    """Frozen, validated options. A wrong one raises `SettingsError`."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    def __init__(self, /, **options: Any) -> None:
        try:
            super().__init__(**options)
        except pydantic.ValidationError as error:
            problems = "; ".join(self._describe(problem) for problem in error.errors())
            raise SettingsError(f"{getattr(type(self), 'name', type(self).__name__)}: {problems}") from None

    @classmethod
    def _describe(cls, problem: Any) -> str:
        option = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            return f"there is no option {option!r} (options: {', '.join(cls.model_fields) or 'none'})"
        if not option or problem["type"] == "missing":
            return f"{option} {problem['msg'].removeprefix('Value error, ')}".strip()
        return f"{option}={problem['input']!r}: {problem['msg'].removeprefix('Value error, ')}"


class Component(Settings):
    """A model, defence, detector or attack."""

    name: ClassVar[str]
    """What tables and messages call it. By default, the name of its class."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = vars(cls).get("name", cls.__name__)


def checked_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise SettingsError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    return int(seed)
