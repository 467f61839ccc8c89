"""Tiny model files of each released format, with what they answered. Every later release must open them.

`python -m tests.store.released` adds the files that the present format lacks, such as those of a new model. It never
replaces one: a change that a released file does not survive needs a new format version, and a reader for the old one.
"""

import json
from pathlib import Path

import steadyrec as sr
from steadyrec.data.synthetic import generate
from steadyrec.data.synthetic_events import generate_events
from steadyrec.registry import MODELS
from steadyrec.store.container import FORMAT_VERSION

HERE = Path(__file__).parent
PRESENT = HERE / f"format-{FORMAT_VERSION}"
SUFFIX = ".safetensors"


def answers(model):
    users, items = model.users[:4].to_list(), model.items[:4].to_list()
    profile = dict(zip(model.items[4:9], [5, 1, 4, 2, 5], strict=True))
    scores = {
        "lists": model.recommend([*users, "nobody"], 8)["score"].to_list(),
        "fresh list": model.recommend_for(profile, 8, user=users[0])["score"].to_list(),
        "similar": model.similar(model.items[-1], 4)["similarity"].to_list(),
    }
    if not model.trained.has_ratings:
        return scores | {"with seen": model.recommend(users, 8, include_seen=True)["score"].to_list()}
    return scores | {
        "known": model.predict([user for user in users for _ in items], items * len(users)).tolist(),
        "fallback": model.predict(["nobody", users[0]], [items[0], "nothing"]).tolist(),
        "profile": model.predict_for(profile, items).tolist(),
    }


def shop():
    """Large enough to learn links and trends, with two items that only the catalogue has."""
    events = generate_events(users=150, items=30, events=2500, catalogue=True)
    return events.take(events.items < 28)


def add_missing():
    ratings = generate(users=30, items=20, ratings=250)
    with_text_ids = ratings.to_frame().cast({"user": str, "item": str})
    fits = {name: (ratings, name, None) for name in MODELS.names()}
    fits["trimmed-with-text-ids"] = (with_text_ids, "user-knn", "trim")
    fits["events-with-catalogue"] = (shop(), "hardened", None)
    PRESENT.mkdir(exist_ok=True)
    for stem, (source, name, defence) in fits.items():
        path = PRESENT / f"{stem}{SUFFIX}"
        if not path.exists():
            model = sr.fit(source, name, defence=defence)
            model.save(path)
            path.with_suffix(".json").write_text(json.dumps(answers(model)) + "\n")
            print(f"Wrote {path}")


if __name__ == "__main__":
    add_missing()
