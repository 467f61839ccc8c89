"""Which model may replace which."""

from typing import NamedTuple

from steadyrec.errors import OutputError
from steadyrec.files import PathLike, as_path, check_replaceable, writing
from steadyrec.models.parts.trained import Trained
from steadyrec.store import container

# Sites grow, or shed a little. A model that has lost more than this share most likely comes from a broken export.
_MOST_LOST = 0.5


class Size(NamedTuple):
    users: int
    items: int
    ratings: int

    @classmethod
    def of(cls, trained: Trained) -> Size:
        return cls(trained.seen.height, trained.n_items, len(trained.seen.columns))

    def collapse_from(self, earlier: Size) -> str | None:
        """How this is far smaller than `earlier`, if it is."""
        counts = zip(self._fields, earlier, self, strict=True)
        falls = [f"{noun} from {old:,} to {new:,}" for noun, old, new in counts if old - new > _MOST_LOST * old]
        return f"it would take the {', '.join(falls)}. Were the ratings cut short?" if falls else None


def check_model_output(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse to replace anything but a model file, as `train new.csv -o ratings.csv` would."""
    check_replaceable(path, container.is_model_file, "a steadyrec model file", *inputs)


def check_size(path: PathLike, size: Size) -> None:
    """Refuse to replace a model with a far smaller one. Only the old file's header is read."""
    with writing(path):
        lengths = container.lengths(path) if as_path(path).exists() else {}
    users, items, ratings = (
        lengths.get(name, 0) for name in ("site.seen.starts", "embedding.item_mass", "site.seen.columns")
    )
    if collapse := size.collapse_from(Size(users - 1, items, ratings)):
        raise OutputError(
            f"Will not replace {path} with a far smaller model: {collapse} If not, give --force (force=True in Python)."
        )
