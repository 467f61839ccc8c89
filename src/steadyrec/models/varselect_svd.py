"""SVD behind PCA variable selection."""

from typing import ClassVar

from steadyrec.models.svd import Svd


class VarselectSvd(Svd):
    """`svd` behind the `varselect` defence (Mehta and Nejdl 2008).

    Users learn from all their ratings. Items, their means included, skip the extreme votes of the users that PCA
    flags. Popular fillers escape the flag, and votes one step short of the extreme escape the skip.
    """

    name: ClassVar[str] = "varselect-svd"
    defence: ClassVar[str | None] = "varselect"
