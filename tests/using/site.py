"""One small generated site, and each model of it, fitted once for all tests."""

from functools import cache

import steadyrec as sr
from steadyrec.data.synthetic import generate
from steadyrec.registry import MODELS

NAMES = MODELS.names()


@cache
def site():
    return generate(users=300, items=400, ratings=7000, seed=1)


@cache
def fitted(name="hardened"):
    return sr.fit(site(), name)


def profile_of(user):
    return dict(site().to_frame().filter(user=user).select("item", "rating").iter_rows())
