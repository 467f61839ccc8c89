"""Every name that the docs show, or that a release's docs showed. Add to these lists, and never take from them."""

import inspect
import os
import pkgutil
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
import pytest
import typer

import steadyrec as sr
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.cli.app import build_app
from steadyrec.detectors.base import Detection, Detector
from steadyrec.models.base import Recommender, Scorer
from tests.support import ROOT, two_camps

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "examples").glob("*.py"))]

NAMES = {
    "steadyrec": "AuditReport DataError Findings Inspection Model ModelFileError OutputError Ratings Reproduction "
    "SettingsError Simulation SteadyrecError TrainingError attack audit available demo evaluate fit inspect load "
    "read_events read_ratings reproduce save_findings save_reproduction scan score",
    "steadyrec.attacks.base": "Attack Profiles",
    "steadyrec.attacks.harness": "inject",
    "steadyrec.attacks.scene": "Scene",
    "steadyrec.data.synthetic": "generate",
    "steadyrec.defences.trim": "Trim",
    "steadyrec.detectors.base": "Campaign Detection Detector",
    "steadyrec.detectors.scan": "Scan",
    "steadyrec.io": "read_items read_labels read_pairs read_profile read_titles read_weights",
    "steadyrec.metrics.harm": "attacked_item_mae hit_ratio interval prediction_shift",
    "steadyrec.models.base": "Recommender Scorer",
    "steadyrec.serve": "serve",
}

# Those before the star are also given by position.
PARAMETERS = {
    "steadyrec:attack": "ratings attack * targets seed keep_ids",
    "steadyrec:audit": "ratings models * output config items scheduler",
    "steadyrec:available": "name *",
    "steadyrec:evaluate": "ratings models * split test_share folds n include_seen items defence seed scheduler",
    "steadyrec:fit": "ratings model * items defence weights labels seed threads",
    "steadyrec:reproduce": "paper ratings * quick models seed scheduler resume",
    "steadyrec:save_findings": "found output * items",
    "steadyrec:save_reproduction": "found output *",
    "steadyrec:scan": "ratings detector * labels previous seed",
    "steadyrec:score": "ratings detectors * labels seed",
    "steadyrec:Model.explain": "self user item * n",
    "steadyrec:Model.explain_for": "self profile item * n user",
    "steadyrec:Model.predict": "self users items *",
    "steadyrec:Model.predict_for": "self profile items * user",
    "steadyrec:Model.predictions": "self users items *",
    "steadyrec:Model.recommend": "self users * n only exclude include_seen",
    "steadyrec:Model.recommend_for": "self profile * n user only exclude include_seen",
    "steadyrec:Model.save": "self path * force",
    "steadyrec:Model.similar": "self item * n only exclude",
    "steadyrec:Reproduction.summary": "self *",
    "steadyrec:Simulation.save": "self path * labels",
    "steadyrec.attacks.harness:inject": "ratings attack targets seed *",
    "steadyrec.data.synthetic:generate": "* users items ratings",
    "steadyrec.serve:serve": "* host port workers",
}

READING = (
    "--user-column --item-column --rating-column --time-column --trust-column --scale --date-format --missing "
    "--anonymous --wide --header --no-header --separator --encoding --sheet --member --query --keep-columns"
)
COMMANDS = {
    "attack": f"{READING} -o --output --attack --target --direction --size --accounts --filler --pace --set --labels "
    "--keep-ids --seed --json",
    "audit": f"{READING} -o --output --model --model-command --ranking-only --timeout --defence --with-scan --attack "
    "--size --target --direction --trust --thorough --budget --fail-above --config --items --scheduler --seed --json",
    "demo": "--seed --json",
    "evaluate": f"{READING} --model --set --split --test-share --folds -n --defence --seed --scheduler --json",
    "explain": "--item --user --profile -n --items --json",
    "inspect": f"{READING} --json",
    "list": "--json",
    "predict": "--items --json",
    "recommend": "--user --profile -n --only --exclude --items --json",
    "reproduce": f"{READING} -o --output --quick --model --seed --scheduler --json",
    "scan": f"{READING} -o --output --labels --previous --items --detector --set --seed --json",
    "score": f"{READING} --labels --detector --set --seed --json",
    "serve": "--host --port --workers",
    "similar": "-n --only --exclude --items --json",
    "train": f"{READING} -o --output --model --set --defence --labels --weights --items --seed --threads "
    "--force --json",
}

NEIGHBORS, FACTORS = "neighbors min_similarity pearson_mean significance", "rank decay prior damping clip"
EVERY_ATTACK = "direction size accounts filler pace noise user_shift target_shift trust"
MEMBERS = {
    "model": {
        "baseline": "item_damping user_damping",
        "bayes-mf": "rank sweeps",
        "gaussian-plsa": "classes iterations beta smoothing",
        "hardened": "rank sweeps",
        "item-knn": "neighbors similarity shrinkage damping model_size",
        "kmeans": f"{NEIGHBORS} segments segment_mean iterations",
        "lts-mf": f"{FACTORS} epochs learning_rate keep keep_per_item rounds",
        "plsa": f"{NEIGHBORS} segments segment_mean threshold threshold_on iterations",
        "rmf": f"{FACTORS} loss cutoff sweeps",
        "svd": f"{FACTORS} epochs learning_rate",
        "user-knn": NEIGHBORS,
        "varselect-svd": f"{FACTORS} epochs learning_rate",
    },
    "defence": {"scan": "false_alarm_rate", "trim": "share longer_than", "varselect": "share extremes_only"},
    "detector": {
        "burke": "neighbors",
        "chirita": "neighbors alpha threshold",
        "pca": "share components loading",
        "plsa-clusters": "clusters dimensions smallest",
        "rev2": "share",
        "scan": "false_alarm_rate",
        "unrap": "window sums_over",
    },
    "attack": {
        **dict.fromkeys(["exposure", "gaussian-noise", "love-hate", "mimic", "power-user", "uniform-noise"], ""),
        "average": "exact",
        "average-over-popular": "popular",
        "bandwagon": "popular",
        "blend": "lift spread",
        "change": "lift spread originals swap rate wave",
        "community": "lift spread niche turnout devotion keep",
        "copy": "keep",
        "framing": "keep copies vote",
        "gradient": "steps",
        "hijack": "cover",
        "probe": "opening",
        "random": EVERY_ATTACK,
        "reverse-bandwagon": "disliked",
        "ring": "clients turnout",
        "segment": "selected",
        "tailored": "lift spread originals swap",
    },
}

# What these expressions give has these columns, or else these attributes.
RESULTS = {
    "ratings": "users items values scale user_counts n_users n_items attributes to_frame",
    "sr.inspect(ratings.to_frame())": "format columns ignored ratings users items scale histogram time_range left_out "
    "first_rows to_json",
    "sr.available()": "kind name about",
    "sr.evaluate(ratings, 'baseline')": "model mae rmse ndcg recall coverage",
    "sr.score(ratings, labels=made.labels.head(9))": "detector auc precision recall f1 fakes fakes_flagged honest "
    "honest_flagged",
    "model": "users findings",
    "model.recommend([1])": "user rank item score predicted_rating fallback",
    "model.predictions([1], [1])": "user item predicted_rating fallback",
    "model.explain(1, 1)": "rank item rating contribution",
    "model.similar(1)": "rank item similarity fallback",
    "found.campaigns": "campaign item direction evidence signs strength accounts new_accounts mean other_raters "
    "other_mean first last ring rules new joined",
    "found.members": "campaign user new",
    "found.rings": "ring accounts campaigns ratings",
    "found.ring_members": "ring user",
    "found.accounts": "user score flagged reason new",
    "found.items": "item ratings discounted raw_mean corrected_mean low high flagged",
    "found.weights": "user item weight",
    "found.changes": "item time before after",
    "made": "ratings summary",
    "made.labels": "user item fake original_user",
    "inject(ratings, Grump(), np.array([0]), 0)": "ratings fake_ratings fake_accounts user_map item_map",
    "report": "verdict passed objections",
    "report.summary": "model goal attacker accounts at_least fewest targets reached real_flagged",
    "report.costs": "model item goal attacker status accounts attack moved failed_with real_flagged",
    "report.results": "model item attack shift caught real_flagged failure",
    "report.models": "model rmse mae noise_floor worst_shift most_real_flagged",
    "report.curves": "model attacker measure",
}


class CappedMeans(Recommender):
    """This and the next three classes use what the first release's examples used."""

    cap: float = 1.0

    def fit(self, training):
        ratings = training.ratings
        leads = np.clip(ratings.values - training.mean, -self.cap, self.cap) * training.weights
        return Means(training.mean + np.bincount(ratings.items, leads, ratings.n_items) / (training.item_mass + 10))

    def restore(self, stored):
        return Means(stored.array("means", np.float64, stored.n_items))


@dataclass
class Means(Scorer):
    means: np.ndarray

    def predict(self, audience, members, items):
        return self.means[items]

    def predict_all(self, audience):
        return np.tile(self.means.astype(np.float32), (audience.size, 1))

    def arrays(self):
        return {"means": self.means}


class Grump(Attack):
    name = "grump"

    def profiles(self, scene):
        fillers = scene.around_item_means(scene.draw(scene.other_items()[:300]))
        return Profiles(fillers.holding(fillers.values - scene.ratings.scale.star))


class OneVote(Detector):
    def detect(self, ratings, seed=0):
        flagged = ratings.user_counts == 1
        weights = (~flagged[ratings.users]).astype(np.float32)
        return Detection(scores=flagged.astype(float), flagged=flagged, weights=weights)


@cache
def options_of_commands():
    commands = typer.main.get_command(build_app()).commands.items()
    return {name: {flag for each in got.params for flag in each.opts + each.secondary_opts} for name, got in commands}


@pytest.mark.parametrize("module", NAMES)
def test_imports(module):
    assert all(callable(pkgutil.resolve_name(f"{module}:{name}")) for name in NAMES[module].split())


@pytest.mark.parametrize("function", PARAMETERS)
def test_parameters(function):
    by_position, by_name = (part.split() for part in PARAMETERS[function].split("*"))
    signature = inspect.signature(pkgutil.resolve_name(function))
    assert list(signature.bind_partial(*by_position).arguments) == by_position
    assert {*by_name} <= signature.parameters.keys()


def test_every_public_name_is_listed():
    assert sr.__all__ == NAMES["steadyrec"].split()


def test_reading_options_are_keywords_too():
    frame = two_camps().to_frame()
    keywords = [flag[2:].replace("-", "_") for flag in READING.split() if flag != "--no-header"]
    assert len(sr.read_ratings(frame, **dict.fromkeys(keywords))) == len(frame)
    with pytest.raises(sr.SettingsError):
        sr.read_ratings(frame, no_such_option=None)


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_and_their_options(command):
    assert {*COMMANDS[command].split()} <= options_of_commands()[command]


@pytest.mark.parametrize("kind", MEMBERS)
def test_members_and_their_options(kind):
    assert MEMBERS[kind].keys() <= {*sr.available().filter(kind=kind)["name"]}
    for name, options in MEMBERS[kind].items():
        assert {*options.split()} <= {*sr.available(name)["option"]}, name


def test_attributes_and_columns():
    ratings = two_camps()
    audit = {"model_command": None, "ranking_only": False, "timeout": 60, "with_scan": False, "defence": OneVote()}
    audit |= {"attacks": [Grump()], "sizes": ["10%"], "targets": ["1"], "direction": "push", "trust": None}
    audit |= {"budget": 3, "thorough": False, "fail_above": 0.5, "seed": 0}
    scope = {
        "ratings": ratings,
        "model": sr.fit(ratings, CappedMeans(cap=1.5), defence="scan"),
        "found": sr.scan(ratings, previous=sr.scan(ratings, OneVote())),
        "made": sr.attack(ratings, Grump(size=0.1, pace="drip"), targets=1),
        "report": sr.audit(ratings, models=[{"name": "baseline", "label": "ours"}], **audit),
        "inject": pkgutil.resolve_name("steadyrec.attacks.harness:inject"),
    }
    for expression, names in RESULTS.items():
        result = eval(expression, globals(), scope)
        assert {*names.split()} <= {*(result.columns if isinstance(result, pl.DataFrame) else dir(result))}, expression
    assert {"results", "targets"} <= inspect.signature(sr.Reproduction).parameters.keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_the_docs_show_today_exists(page):
    text = page.read_text().replace("\\\n", " ")
    for module, names in re.findall(r"from (steadyrec[\w.]*) import ([\w, ]+)", text):
        for name in names.split(","):
            pkgutil.resolve_name(f"{module}:{name.strip()}")
    for path in re.findall(r"(?:\bsr|`steadyrec)((?:\.\w+)+)", text):
        pkgutil.resolve_name(f"steadyrec{path}")
    for command, rest in re.findall(
        r"(?m)(?:^|\$ |\| |`|bin/)steadyrec ([a-z]+)\b([^`|#\n]*[^.`|#\n])?(?:[`|#]|$)", text
    ):
        flags = re.findall(r" (--?[a-z][a-z-]*)", re.sub(r'"[^"]*"', "", rest))
        assert {*flags} <= options_of_commands()[command], (command, rest)


def test_functions_stay_functions_when_their_folders_are_imported_and_nothing_loads_before_use():
    program = (
        "import sys, steadyrec as sr; assert not {'numpy', 'polars', 'pydantic'} & {*sys.modules};"
        "import steadyrec.scan, steadyrec.audit; assert callable(sr.scan) and callable(sr.audit)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


USER_PROGRAM = """
import steadyrec as sr
from steadyrec import audit
from steadyrec.scan.results import Campaign

reveal_type(sr.fit("ratings.csv", defence="pca"))
reveal_type(sr.scan("ratings.csv"))
reveal_type(audit("ratings.csv"))
sr.fitt("ratings.csv")
sr.load("site.model").recommend([1], n="ten")
"""


def test_a_type_checker_sees_the_public_names(tmp_path):
    (tmp_path / "user.py").write_text(USER_PROGRAM)
    # Reading the types of NumPy, Polars and the rest would take most of the time.
    command = [sys.executable, "-m", "mypy", "--no-site-packages", "--follow-imports=silent", "user.py"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"MYPYPATH": str(ROOT / "src")}, capture_output=True)
    said = [line for line in done.stdout.decode().splitlines() if "user.py:" in line]
    expected = ['.Model"', '.Findings"', '.AuditReport"', 'has no attribute "fitt"', 'Argument "n"']
    assert len(said) == len(expected), said
    assert all(part in line for part, line in zip(expected, said, strict=True)), said
