"""`steadyrec.scan`."""

from typing import Any

from steadyrec.data.pairs import Distinct
from steadyrec.detectors.base import Detector
from steadyrec.files import PathLike
from steadyrec.findings.previous import Previous
from steadyrec.findings.tables import Findings
from steadyrec.forks import check_polars_works
from steadyrec.io import Source, read_data, read_labels
from steadyrec.io.options import ReadOptions
from steadyrec.kernels.threads import using_threads
from steadyrec.registry import DETECTORS, Choice
from steadyrec.settings import checked_seed
from steadyrec.verdicts.applying import apply_verdicts


def scan(
    ratings: Source,
    detector: Choice[Detector] = "scan",
    *,
    labels: Source | None = None,
    previous: Findings | Previous | PathLike | None = None,
    seed: int = 0,
    **options: Any,
) -> Findings:
    """Find suspicious campaigns and accounts.

    ratings: ratings or events, or anything that `read_ratings` takes.
    detector: the campaign scan, the name of a published detector, or your own `Detector` or its `module:Class`.
    labels: moderators' verdicts, a table or file with `user` and `fake`, and optionally `item` and `time`.
    previous: earlier findings, or the folder they were saved in. What they lack is marked `new`.
    options: those of `read_ratings`, and those of the detector.
    """
    check_polars_works()
    seed = checked_seed(seed)
    reading = ReadOptions.taken_from(options)
    method = DETECTORS.create(detector, **options)
    verdicts = None if labels is None else read_labels(labels)
    if isinstance(previous, Findings):
        previous = Previous.of(previous.members, previous.accounts)
    elif previous is not None and not isinstance(previous, Previous):
        previous = Previous.read(previous)
    judged = Distinct.of(read_data(ratings, **reading))
    with using_threads():
        detection = method.checked_detection(judged.data, seed)
        if verdicts is not None:
            detection = apply_verdicts(judged.data, detection, verdicts, seed)
    return Findings(judged, detection, method, previous)
