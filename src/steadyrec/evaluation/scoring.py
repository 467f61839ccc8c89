"""`steadyrec.score`: how well detectors tell fake accounts from honest ones."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from steadyrec.arrays import Flags, Floats
from steadyrec.data.pairs import Distinct
from steadyrec.detectors.base import Detector
from steadyrec.errors import DataError
from steadyrec.forks import check_polars_works
from steadyrec.io import Source, read_data, read_labels
from steadyrec.io.options import ReadOptions
from steadyrec.kernels.threads import using_threads
from steadyrec.registry import DETECTORS, Choice
from steadyrec.settings import checked_seed
from steadyrec.verdicts.matching import judged_ratings

_SCHEMA = {
    "detector": pl.String,
    **dict.fromkeys(("auc", "precision", "recall", "f1"), pl.Float64),
    **dict.fromkeys(("fakes", "fakes_flagged", "honest", "honest_flagged"), pl.Int64),
}


def score(
    ratings: Source,
    detectors: Choice[Detector] | Sequence[Choice[Detector]] = "scan",
    *,
    labels: Source,
    seed: int = 0,
    **options: Any,
) -> pl.DataFrame:
    """One row for each detector: detector, auc, precision, recall, f1, fakes, fakes_flagged, honest, honest_flagged.

    The detectors do not see `labels`. An account is fake if any of its ratings is labelled so, honest if all are
    cleared, and otherwise left out. `options` are those of `read_ratings`, and those that all the detectors take.
    """
    check_polars_works()
    seed, reading = checked_seed(seed), ReadOptions.taken_from(options)
    chosen = DETECTORS.create_each(detectors, **options)
    verdicts, table = read_labels(labels), Distinct.of(read_data(ratings, **reading)).data
    fake, honest = judged_ratings(table, verdicts).accounts(table)
    known = fake | honest
    if not known.any():
        raise DataError("The labels call no account fake, and clear none in full, so there is nothing to score.")
    with using_threads():
        found = ((each.name, each.checked_detection(table, seed)) for each in chosen)
        rows = [(name, *_measures(fake[known], each.scores[known], each.flagged[known])) for name, each in found]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _measures(fake: Flags, scores: Floats, flagged: Flags) -> tuple[float | None, ...]:
    """With labels of one kind only, AUC, precision and F1 would say nothing about the detector, and are None."""
    from sklearn.metrics import roc_auc_score

    fakes, caught, honest, accused = (int(each.sum()) for each in (fake, fake & flagged, ~fake, ~fake & flagged))
    both = fakes and honest
    auc = roc_auc_score(fake, scores) if both else None
    precision = caught / (caught + accused) if both and caught + accused else None
    f1 = 2 * caught / (fakes + caught + accused) if both else None
    return auc, precision, caught / fakes if fakes else None, f1, fakes, caught, honest, accused
