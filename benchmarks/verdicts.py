"""What moderators' verdicts add to the scan, measured on the accounts that have none.

python benchmarks/verdicts.py RATINGS LABELS
"""

import sys

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from steadyrec.cli.output import show
from steadyrec.detectors.scan import Scan
from steadyrec.io import read_labels, read_ratings
from steadyrec.verdicts.applying import apply_verdicts

REPEATS = 5


def main(ratings_path, labels_path):
    ratings, _ = read_ratings(ratings_path).shuffled(np.random.default_rng(0))
    everyone = np.arange(ratings.n_users)
    fake = np.isin(everyone, ratings.user_ids.find(read_labels(labels_path).filter("fake")["user"]))
    scanned = Scan().detect(ratings)

    def measure(known):
        found = apply_verdicts(
            ratings, scanned, pl.DataFrame({"user": ratings.user_ids.at(known), "fake": fake[known]})
        )
        rest = np.setdiff1d(everyone, known)
        return [
            *(f1_score(fake[rest], each.flagged[rest]) for each in (scanned, found)),
            *(roc_auc_score(fake[rest], each.scores[rest]) for each in (scanned, found)),
        ]

    def draws(pool, count):
        return [np.random.default_rng(seed).permutation(pool)[:count] for seed in range(REPEATS)]

    samples = {
        **{f"{count:,} at random": draws(everyone, count) for count in (20, 200, 1000)},
        "200 fakes, none cleared": draws(everyone[fake], 200),
        "200 cleared, no fakes": draws(everyone[~fake], 200),
        "200 that the scan flagged": draws(everyone[scanned.flagged], 200),
        "5-fold": [known for known, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(fake, fake)],
    }
    rows = [(name, *np.mean([measure(known) for known in sample], axis=0).round(3)) for name, sample in samples.items()]
    show(pl.DataFrame(rows, ["verdicts", "f1_without", "f1_with", "auc_without", "auc_with"], orient="row"))


if __name__ == "__main__":
    main(*sys.argv[1:])
