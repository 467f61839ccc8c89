"""One contestant's run, in a process of its own: `python contestants.py NAME SPLIT OUT THREADS RUNS JSON`.

A contestant gets positions and values, and returns `fit`, `predict` and `top` (either may be None). Whatever turns the
ratings into a library's own structure happens before the clock starts.
"""

import json
import resource
import sys
import time
from functools import partial

import numpy as np


def ours(name, data, threads, **options):
    import polars as pl

    import steadyrec as sr
    from steadyrec.data import Ids, Scale

    ids = [Ids(pl.int_range(count, eager=True)) for count in data["shape"]]
    scale = Scale(data["values"].min(), data["values"].max())

    def fit():
        # Made anew each time, so that sorting the ratings by user and by item is part of every fit.
        ratings = sr.Ratings(*ids, data["users"], data["items"], data["values"], scale)
        return sr.fit(ratings, name, threads=threads, **options)

    def top(model):
        return model.recommend(np.arange(len(ids[0])))["item"].to_numpy().reshape(-1, 10)

    return fit, lambda model: model.predict(data["test_users"], data["test_items"]), top


def cornac_mf(data, threads, **options):
    import cornac

    train = cornac.data.Dataset.from_uir(list(zip(*_columns(data), strict=True)))

    def fit():
        return cornac.models.MF(**options, num_threads=threads).fit(train)

    def predict(model):
        users, items = train.uid_map, train.iid_map
        return [
            model.rate(users[u], items[i]) if u in users and i in items else train.global_mean for u, i in _pairs(data)
        ]

    return fit, predict, None


def implicit_als(data, threads, **options):
    import implicit
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # as implicit asks
    ones = np.ones(len(data["users"]), np.float32)
    rated = sparse.csr_matrix((ones, (data["users"], data["items"])), tuple(data["shape"]))

    def fit():
        model = implicit.als.AlternatingLeastSquares(**options, num_threads=threads)
        model.fit(rated, show_progress=False)
        return model

    return fit, None, lambda model: model.recommend(np.arange(rated.shape[0]), rated, N=10)[0]


def my_fm(data, threads):
    import myfm
    from scipy import sparse

    def one_hot(users, items):
        columns = np.column_stack([users, items + data["shape"][0]]).ravel()
        starts = np.arange(0, len(columns) + 1, 2)
        return sparse.csr_matrix((np.ones(len(columns)), columns, starts), (len(users), data["shape"].sum()))

    train, test = one_hot(data["users"], data["items"]), one_hot(data["test_users"], data["test_items"])

    def fit():
        model = myfm.MyFMRegressor(rank=32)
        return model.fit(train, data["values"], n_iter=100, n_kept_samples=95, group_shapes=data["shape"].tolist())

    return fit, lambda model: model.predict(test), None


def surprise_svd(data, threads, **options):
    import surprise

    reader = surprise.Reader(rating_scale=(data["values"].min(), data["values"].max()))
    train = surprise.Dataset.load_from_df(_frame(data), reader).build_full_trainset()

    def predict(model):
        return [model.predict(*pair).est for pair in _pairs(data)]

    return lambda: surprise.SVD(**options).fit(train), predict, None


def lenskit_knn(kind, data, threads, **options):
    import lenskit.batch
    import lenskit.data
    import lenskit.knn
    import lenskit.parallel
    import lenskit.pipeline
    import pandas as pd

    lenskit.parallel.initialize(threads=threads, processes=1)
    train = lenskit.data.from_interactions_df(_frame(data))
    pairs = pd.DataFrame({"user_id": data["test_users"], "item_id": data["test_items"]})

    def fit():
        pipeline = lenskit.pipeline.predict_pipeline(getattr(lenskit.knn, f"{kind}KNNScorer")(**options))
        pipeline.train(train)
        return pipeline

    def predict(pipeline):
        scores = lenskit.batch.predict(pipeline, pairs, n_jobs=1).to_df()
        return pairs.merge(scores, how="left")["score"].fillna(data["values"].mean())

    return fit, predict, None


def _columns(data):
    return data["users"].tolist(), data["items"].tolist(), data["values"].tolist()


def _pairs(data):
    return zip(data["test_users"].tolist(), data["test_items"].tolist(), strict=True)


def _frame(data):
    import pandas as pd

    return pd.DataFrame({"user_id": data["users"], "item_id": data["items"], "rating": data["values"]})


OURS = {name: partial(ours, name) for name in ("bayes-mf", "hardened", "svd", "user-knn", "item-knn")}
PEERS = {
    "Cornac MF": cornac_mf,
    "implicit ALS": implicit_als,
    "myFM": my_fm,
    "Surprise SVD": surprise_svd,
    "LensKit user-kNN": partial(lenskit_knn, "User"),
    "LensKit item-kNN": partial(lenskit_knn, "Item"),
}
# A run this long is not repeated: warming up is a negligible part of it.
LONG_SECONDS = 15


def best_of(runs, work):
    best = np.inf
    for _ in range(runs):
        started = time.perf_counter()
        result = work()
        best = min(best, time.perf_counter() - started)
        if best > LONG_SECONDS:
            break
    return best, result


def main(name, split, out, threads, runs, options):
    fit, predict, top = (OURS | PEERS)[name](dict(np.load(split)), int(threads), **json.loads(options))
    results = {}
    results["fit_s"], model = best_of(int(runs), fit)
    if predict:
        results["predict_s"], results["predicted"] = best_of(int(runs), lambda: predict(model))
    if top and "knn" not in name:
        results["top_s"], results["lists"] = best_of(3 * int(runs), lambda: top(model))
    np.savez(out, peak_mib=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
