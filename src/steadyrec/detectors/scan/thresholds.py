"""How much evidence it takes on this site."""

import numpy as np

from steadyrec.arrays import Floats

# In nats. Honest items of nine public data sets rarely pass it; see `threshold` for sites whose items do.
_LEAST_THRESHOLD = 7.0
# An attacker who litters many items must not be able to raise the threshold without end.
_MOST_THRESHOLD = 14.0
# The false alarms that each kind of evidence may raise: as a share of the items examined, and in all.
_ALARMS_PER_ITEM, _MOST_ALARMS = 0.002, 3


def threshold(evidence: Floats) -> float:
    """Honest items' evidence has an exponential tail. Fit it to the bulk of this site's items, and follow it out."""
    upper, tail = np.quantile(evidence, [0.9, 0.98])
    alarms = min(_ALARMS_PER_ITEM, _MOST_ALARMS / len(evidence))
    reach = upper + (tail - upper) / np.log(0.1 / 0.02) * np.log(0.1 / alarms)
    return float(np.clip(reach, _LEAST_THRESHOLD, _MOST_THRESHOLD))
