"""The scan's sentences speak of ratings. Where there are no votes, they are put in the words of events."""

import re

from steadyrec.data import Dataset

_FOR_EVENTS = {
    "rated": "picked",
    "rate": "pick",
    "voted": "came",
    "gave": "made",
    "rater": "user",
    "raters": "users",
    "rating": "pick",
    "ratings": "picks",
    "vote": "pick",
    "votes": "picks",
}
_WORD = re.compile(rf"\b({'|'.join(_FOR_EVENTS)})\b")


def worded_for(data: Dataset, text: str) -> str:
    """Only for the project's own text, never for ids or titles."""
    return text if data.has_votes else _WORD.sub(lambda found: _FOR_EVENTS[found[0]], text)
