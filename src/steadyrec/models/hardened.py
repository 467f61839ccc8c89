"""The default model."""

from typing import ClassVar

from steadyrec.models.bayes_mf import BayesMF


class Hardened(BayesMF):
    """`bayes-mf` behind the campaign scan, which weighs each rating by its chance of being honest.

    It stops what the scan finds. Copies of real profiles that vote mildly and slowly are only dampened.
    """

    name: ClassVar[str] = "hardened"
    defence: ClassVar[str | None] = "scan"
