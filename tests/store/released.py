"""Tiny model files of each released format, with what they predicted. Every later release must open them.

`python -m tests.store.released` adds the files that the present format lacks, such as those of a new model. It never
replaces one: a change that a released file does not survive needs a new format version, and a reader for the old one.
"""

import json
from pathlib import Path

import steadyrec as sr
from steadyrec.data.synthetic import generate
from steadyrec.registry import MODELS
from steadyrec.store.container import FORMAT_VERSION

HERE = Path(__file__).parent
PRESENT = HERE / f"format-{FORMAT_VERSION}"
SUFFIX = ".safetensors"


def answers(model):
    users, items = model.users[:4].to_list(), model.items[:4].to_list()
    return {
        "known": model.predict([user for user in users for _ in items], items * len(users)).tolist(),
        "fallback": model.predict(["nobody", users[0]], [items[0], "nothing"]).tolist(),
        "profile": model.predict_for(dict(zip(model.items[4:9], [5, 1, 4, 2, 5], strict=True)), items).tolist(),
    }


def add_missing():
    ratings = generate(users=30, items=20, ratings=250)
    with_text_ids = ratings.to_frame().cast({"user": str, "item": str})
    fits = {name: (ratings, name, None) for name in MODELS.names()}
    fits["trimmed-with-text-ids"] = (with_text_ids, "user-knn", "trim")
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
