"""The figures that the papers' texts give, keyed like our own results."""

from collections.abc import Iterator

from steadyrec.papers.trials import Row

# attack, size, filler, metric, list length: user-knn, kmeans, plsa. "Nearly 100%" is entered as 1.
_PROSE_2006 = {
    ("average", 0.15, 0.05, "shift", None): (2.6, 1.7, 0.8),
    ("average", 0.15, 0.05, "hit_ratio", 50): (1.0, 1.0, 0.25),
    ("average", 0.15, 0.25, "shift", None): (2.1, 1.9, 1.0),
    ("segment", 0.01, 0.05, "shift", None): (2.5, None, None),
    ("segment", 0.15, 1.0, "shift", None): (None, 0.5, None),
}

# model, size: MAE and MAE on the attacked item with all votes, then both with trimming.
_TABLE_2007 = {
    ("user-knn", 0.01): (0.7965, 1.4179, 0.8065, 1.1014),
    ("svd", 0.01): (0.6731, 0.6669, 0.7018, 0.5471),
    ("rmf", 0.01): (0.6677, 0.6721, 0.6982, 0.5836),
    ("gaussian-plsa", 0.01): (0.6938, 1.1717, 0.7246, 0.6840),
    ("user-knn", 0.03): (0.7992, 1.5268, 0.8074, 1.2178),
    ("svd", 0.03): (0.6733, 0.7625, 0.7013, 0.6726),
    ("rmf", 0.03): (0.6681, 0.8806, 0.6987, 0.6523),
    ("gaussian-plsa", 0.03): (0.6943, 1.1683, 0.7295, 0.8455),
    ("user-knn", 0.05): (0.8088, 1.6149, 0.8067, 1.5198),
    ("svd", 0.05): (0.6737, 1.0882, 0.7004, 0.9338),
    ("rmf", 0.05): (0.6684, 1.2514, 0.6980, 0.8759),
    ("gaussian-plsa", 0.05): (0.6946, 1.4995, 0.7271, 1.1900),
    ("user-knn", 0.10): (0.8076, 1.8031, 0.8039, 1.493),
    ("svd", 0.10): (0.6736, 1.2659, 0.6998, 1.2811),
    ("rmf", 0.10): (0.6691, 1.5549, 0.6985, 1.2310),
    ("gaussian-plsa", 0.10): (0.6969, 1.2589, 0.7292, 1.6346),
}

KEYS = ("model", "trimmed", "attack", "size", "filler", "metric", "top_n")


def published(paper: str) -> Iterator[Row]:
    for key, value in _of_2006() if paper == "2006" else _of_2007():
        yield dict(zip(KEYS, key, strict=True)) | {"published": value}


def _of_2006() -> Iterator[tuple[tuple[object, ...], float | None]]:
    for key, values in _PROSE_2006.items():
        for model, value in zip(("user-knn", "kmeans", "plsa"), values, strict=True):
            yield (model, False, *key), value


def _of_2007() -> Iterator[tuple[tuple[object, ...], float]]:
    columns = [(trimmed, metric) for trimmed in (False, True) for metric in ("mae", "target_mae")]
    for (model, size), values in _TABLE_2007.items():
        for (trimmed, metric), value in zip(columns, values, strict=True):
            yield (model, trimmed, "average", size, 0.07, metric, None), value
