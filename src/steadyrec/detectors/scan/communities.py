"""Fans who arrive together vote alike too. Unlike hired accounts, they share a niche that the item belongs to."""

from steadyrec.arrays import Floats
from steadyrec.detectors.scan.common_items import CommonItems
from steadyrec.detectors.scan.site import Site

# Anybody can pose as a fan, so the benefit of the doubt ends at this multiple of the threshold.
_MOST_STRENGTH = 1.8
_FEWEST_NICHE_ITEMS = 2


def is_community(site: Site, place: int, chance: Floats, strength: float) -> bool:
    """Whether these raters have several other items in common, and fit this one as well as raters usually do."""
    if strength >= _MOST_STRENGTH:
        return False
    ledger, entries = site.ledger, site.ledger.entries(place)
    belonging = site.traits.standardised(ledger, entries)[:, site.traits.names.index("belonging")]
    niche = CommonItems.of(ledger.ratings, ledger.items[place], ledger.users[entries], chance)
    return bool(chance @ belonging > 0) and niche.rated.shape[1] >= _FEWEST_NICHE_ITEMS
