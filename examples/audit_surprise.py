"""Audit a Surprise model, alone and behind the campaign scan.  Usage: python audit_surprise.py RATINGS FOLDER"""

import sys

from surprise import SVD

import steadyrec as sr


def make_model():
    """The model as it runs in production. The audit calls this once for every fit."""
    return SVD(n_factors=50, n_epochs=15)


if __name__ == "__main__":
    ratings, folder = sys.argv[1:]
    report = sr.audit(
        ratings,
        models=[{"name": make_model, "label": "our SVD"}],
        with_scan=True,
        attacks=["average", {"name": "copy", "pace": "drip"}],
        sizes=["2%", "10%"],
        fail_above=0.5,
        output=folder,
    )
    print(report.verdict)
    print(report.models.select("model", "rmse", "noise_floor", "worst_shift"))
    print(*report.objections, sep="\n")
    sys.exit(0 if report.passed else 1)
