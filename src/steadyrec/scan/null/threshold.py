"""How much evidence it takes on this site."""

import numpy as np

from steadyrec.arrays import Floats

# The tail is fitted on this many items, but on no more than the first share of them and no less than the second.
_TAIL_ITEMS, _MOST_TAIL, _LEAST_TAIL = 50, 0.1, 0.01
# A larger catalogue gets no more false alarms than one of this size.
_MOST_ITEMS = 3000
# An attacker who litters many items must not be able to raise the threshold without end.
_MOST_RISE = 2


def threshold(evidence: Floats, false_alarm_rate: float) -> float:
    """In nats: the evidence that this share of the site's honest items pass, and at least log(1 / rate).

    Their evidence has an exponential tail, whose scale is its mean excess. Each item's excess is capped, so that
    attacked ones cannot set it.
    """
    rate = false_alarm_rate * min(_MOST_ITEMS / len(evidence), 1)
    # One start for the tail would make the threshold jump with the items next to it, so it is the mean over several.
    tails = np.clip(_TAIL_ITEMS / len(evidence), _LEAST_TAIL, _MOST_TAIL) * np.geomspace(0.5, 2, 9)
    least, starts = -np.log(false_alarm_rate), np.quantile(evidence, 1 - tails)
    scales = (evidence - starts[:, None]).clip(0, least).sum(axis=1) / (tails * len(evidence) + 1)
    return float(np.clip(np.mean(starts + scales * np.log(tails / rate)), least, _MOST_RISE * least))
