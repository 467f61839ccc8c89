"""Run calls in forked children, and print how each ended.  Usage: python forked.py SCENARIO"""

import json
import multiprocessing
import sys

SECONDS = 60  # a first run compiles kernels


def outcome(call):
    try:
        return str(call())
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def in_child(call):
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(outcome(call)))
    child.start()
    found = ours.recv() if ours.poll(SECONDS) else "hangs"
    child.kill()
    return found


def first_list():
    import steadyrec as sr

    return sr.load("m.model").recommend(1).rows()


def answers():
    """Each answer in the parent, and in a child."""
    import steadyrec as sr

    model = sr.load("m.model")
    calls = [
        lambda: model.recommend(model.users),
        lambda: model.recommend([1, "nobody", 2], only=[3, "nothing"]),
        lambda: model.recommend_for({1: 5, 2: 1}),
        lambda: model.recommend_for({1: 5}, user=2, exclude=[3]),
        lambda: model.predictions([1, "nobody"], [2, 2]),
        lambda: model.explain(1, 3),
        lambda: model.similar(3),
    ]
    return [(str(call().rows()), in_child(lambda call=call: call().rows())) for call in calls]


def everything_else():
    import steadyrec as sr

    ratings, model = sr.read_ratings("ratings.csv"), sr.load("m.model")
    made, unread, found = sr.attack(ratings, targets=3), sr.scan(ratings), sr.scan(ratings)
    sr.save_findings(found, "findings")
    calls = {
        "load": lambda: sr.load("m.model"),
        "save": lambda: model.save("m.model"),
        "a profile's file": lambda: model.recommend_for("ratings.csv"),
        "from_frame": lambda: sr.Ratings.from_frame(ratings.to_frame()),
        "scan": lambda: sr.scan(ratings, previous=found),
        "save_findings": lambda: sr.save_findings(found, "findings"),
        "an attack's save": lambda: made.save("attacked.csv"),
        "reproduce": lambda: sr.reproduce(2007, ratings),
        "demo": sr.demo,
    }
    for name in ("read_ratings", "inspect", "fit"):
        calls[name] = lambda name=name: getattr(sr, name)("ratings.csv")
    for name in ("evaluate", "attack", "audit"):
        calls[name] = lambda name=name: getattr(sr, name)(ratings)
    for name in ("campaigns", "members", "rings", "accounts", "items"):
        calls[name] = lambda name=name: getattr(unread, name)
    return {name: in_child(call) for name, call in calls.items()}


def late_import():
    """Children of a parent that has only imported Polars, and of one that has used it, both without steadyrec."""
    import polars as pl

    unused = in_child(first_list)
    used_by_child = in_child(lambda: (pl.read_csv("ratings.csv"), first_list())[1])
    pl.read_csv("ratings.csv")
    return [unused, used_by_child, in_child(first_list)]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
