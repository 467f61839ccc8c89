"""The detectors on data that nobody attacked for the occasion: clean sets, honest surges, and real labelled fakes."""

import numpy as np
import polars as pl
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.datasets import LABELS, load
from benchmarks.robust.attacked import PUBLISHED, SETS
from benchmarks.robust.surges import SURGES
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.detectors.scan import Scan
from steadyrec.evaluation.splits import hold_out
from steadyrec.io import read_labels
from steadyrec.metrics.accuracy import rmse
from steadyrec.metrics.harm import prediction_shift
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.registry import ATTACKS, DETECTORS

SURGE_SEEDS = 10
LENGTH_BANDS = {"1": (1, 1), "2-4": (2, 4), "5-19": (5, 19), "20+": (20, np.inf)}


def tables(folder, quick):
    detectors, sets = (["scan"], ["ml-100k"]) if quick else (["scan", *PUBLISHED], list(SETS))
    return {
        "Unattacked: the scan": pl.DataFrame(_unattacked(load(folder, name), name) for name in sets),
        "Unattacked ML-100K: % of accounts flagged": pl.DataFrame(
            {name: 100 * _detect(name, load(folder, "ml-100k")).flagged.mean() for name in detectors}
        ),
        f"Honest surges, {SURGE_SEEDS} of each": pl.DataFrame(
            _surge(load(folder, name), name, surge) for name in sets[:3] for surge in SURGES
        ),
        "Real fakes, no labels given: AUC, also by profile length": pl.DataFrame(
            row for name in LABELS for row in _labelled(folder, name, detectors)
        ),
        "Outside trust against a 5% drip of mild votes from real accounts, ML-100K": _trust(load(folder, "ml-100k")),
    }


def _detect(name, ratings):
    return DETECTORS.create(name).detect(ratings)


def _unattacked(ratings, name):
    found, (train, test) = Scan().detect(ratings), hold_out(ratings)
    errors = {
        m: rmse(fit_scorer(train, m).predict(test.users, test.items), test.values) for m in ("hardened", "bayes-mf")
    }
    return {
        "set": name,
        "% of items": 100 * len({campaign.item for campaign in found.campaigns}) / ratings.n_items,
        "% of accounts": 100 * found.flagged.mean(),
        "RMSE above bayes-mf, thousandths": 1000 * (errors["hardened"] - errors["bayes-mf"]),
    }


def _surge(ratings, name, surge):
    items_named = items = accounts_flagged = accounts = 0
    for seed in range(SURGE_SEEDS):
        surged, its_items, its_accounts = SURGES[surge](ratings, np.random.default_rng(seed))
        found = Scan().detect(surged)
        named = np.isin(surged.item_ids.find(its_items), [campaign.item for campaign in found.campaigns])
        items_named, items = items_named + named.sum(), items + len(its_items)
        accounts_flagged += found.flagged[surged.user_ids.find(its_accounts)].sum()
        accounts += len(its_accounts)
    return {
        "set": name,
        "surge": surge,
        "items named": f"{items_named} of {items}",
        "accounts flagged": f"{accounts_flagged} of {accounts}",
    }


def _labelled(folder, name, detectors):
    ratings, _ = load(folder, name).shuffled(np.random.default_rng(0))
    labels = read_labels(folder / LABELS[name]).group_by("user").agg(pl.any("fake"))
    users = ratings.user_ids.find(labels["user"])
    fake, users = labels["fake"].to_numpy()[users >= 0], users[users >= 0]
    lengths = ratings.user_counts[users]
    for detector in detectors:
        found = _detect(detector, ratings)
        scores = found.scores[users]
        bands = {band: (low <= lengths) & (lengths <= high) for band, (low, high) in LENGTH_BANDS.items()}
        yield {
            "set": name,
            "detector": detector,
            "f1": f1_score(fake, found.flagged[users]),
            "auc": roc_auc_score(fake, scores),
            **{band: _auc(fake[inside], scores[inside]) for band, inside in bands.items()},
        }


def _auc(fake, scores):
    return roc_auc_score(fake, scores) if min(fake.sum(), (~fake).sum()) >= 5 else float("nan")


def _trust(ratings):
    """Seven in ten real ratings are verified (trust 1); the others, and all the fakes, have trust 0.2."""
    trust = np.where(np.random.default_rng(0).random(len(ratings)) < 0.7, 1, 0.2).astype(np.float32)
    sites = {"bayes-mf": ratings, "hardened": ratings, "hardened with trust": ratings.with_attributes(trust=trust)}
    attacks = {
        "hijack, half softened": ATTACKS.create("hijack", pace="drip", target_shift=0.5, trust=0.2),
        "altered copies, one star above honest": ATTACKS.create("tailored", swap=0.6, lift=1, spread=1, trust=0.2),
    }
    users, rows = np.arange(ratings.n_users), []
    for label, attack in attacks.items():
        rows.append({"attack": label})
        for name, site in sites.items():
            model, shifts = name.split()[0], []
            before = fit_scorer(site, model)
            for target in choose_targets(site, 10):
                attacked = inject(site, attack, target)
                real = users[~attacked.hijacked[attacked.user_map]]
                after = fit_scorer(attacked.ratings, model).predict(
                    attacked.user_map[real], attacked.targets.repeat(len(real))
                )
                shifts.append(abs(prediction_shift(before.predict(real, target.repeat(len(real))), after)))
            rows[-1][name] = np.mean(shifts)
    return pl.DataFrame(rows)
