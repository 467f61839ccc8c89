"""One contestant's run, in a process of its own: `python contestants.py NAME SPLIT OUT THREADS RUNS JSON`.

A contestant gets positions and values, and returns `fit`, `predict` and `top` (either may be None). `top` gives lists
for the users `asked`. Whatever turns the ratings into a library's own structure happens before the clock starts.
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
    catalogue = pl.DataFrame({"tags": json.loads(data["tags"].item())} if "tags" in data else None)
    given = {"item_attributes": catalogue, "is_events": bool(data["events"])}

    def fit():
        # Made anew each time, so that sorting the ratings by user and by item is part of every fit.
        ratings = sr.Ratings(*ids, data["users"], data["items"], data["values"], scale, **given)
        return sr.fit(ratings, name, threads=threads, **options)

    def top(model):
        table = model.recommend(data["asked"], int(data["n"]), only=data.get("only"))
        return table["item"].to_numpy().reshape(-1, data["n"])

    return fit, None if data["events"] else lambda model: model.predict(data["test_users"], data["test_items"]), top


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
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # as implicit asks
    rated = _matrix(data)

    def fit():
        model = implicit.als.AlternatingLeastSquares(**options, num_threads=threads)
        model.fit(rated, show_progress=False)
        return model

    return fit, None, lambda model: model.recommend(data["asked"], rated[data["asked"]], N=int(data["n"]))[0]


def irspack_model(data, threads, model, **options):
    import irspack
    from irspack.utils.id_mapping import retrieve_recommend_from_score

    rated, kind = _matrix(data).astype(float), getattr(irspack, f"{model}Recommender")
    options |= {} if model == "DenseSLIM" else {"n_threads": threads}

    def top(fitted):
        blocks = (fitted.get_score_remove_seen(users) for users in _blocks(data["asked"]))
        lists = (each for scores in blocks for each in retrieve_recommend_from_score(scores, [], data["n"], threads))
        return [[item for item, _ in each] for each in lists]

    return lambda: kind(rated, **options).learn(), None, top


def light_fm(data, threads, epochs, **options):
    """An item is the TF-IDF weights of its tags, at unit length. Weights that sum to 1 find half as much."""
    import lightfm
    from sklearn.feature_extraction.text import TfidfVectorizer

    tags = TfidfVectorizer(analyzer=str.split, min_df=5).fit_transform(json.loads(data["tags"].item()))
    # An item without events would only ever be drawn as a negative example, so training leaves those out.
    known = np.unique(data["items"])
    rated, known_tags = _matrix(data)[:, known].tocoo(), tags[known]

    def fit():
        model = lightfm.LightFM(loss="warp", random_state=0, **options)
        return model.fit(rated, item_features=known_tags, epochs=epochs, num_threads=threads)

    def top(model):
        biases, vectors = model.get_item_representations(tags[data["only"]])
        scores = model.user_embeddings[data["asked"]] @ vectors.T + biases
        return data["only"][np.argsort(-scores)[:, : data["n"]]]

    return fit, None, top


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
    import lenskit.pipeline
    import pandas as pd

    train = lenskit.data.from_interactions_df(_frame(data))
    pairs = pd.DataFrame({"user_id": data["test_users"], "item_id": data["test_items"]})
    by_user = lenskit.data.ItemListCollection.from_df(pairs, "user_id")

    def fit():
        pipeline = lenskit.pipeline.predict_pipeline(getattr(lenskit.knn, f"{kind}KNNScorer")(**options))
        pipeline.train(train)
        return pipeline

    def predict(pipeline):
        scores = lenskit.batch.predict(pipeline, by_user, n_jobs=1).to_df()
        return pairs.merge(scores, how="left")["score"].fillna(data["values"].mean())

    return fit, predict, None


def _matrix(data):
    from scipy import sparse

    ones = np.ones(len(data["users"]), np.float32)
    return sparse.csr_matrix((ones, (data["users"], data["items"])), tuple(data["shape"]))


def _blocks(users):
    return np.array_split(users, len(users) // 256 + 1)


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
    "irspack": irspack_model,
    "LightFM": light_fm,
    "myFM": my_fm,
    "Surprise SVD": surprise_svd,
    "LensKit user-kNN": partial(lenskit_knn, "User"),
    "LensKit item-kNN": partial(lenskit_knn, "Item"),
}
# A run this long is not repeated: warming up is a negligible part of it.
LONG_SECONDS = 5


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
    data = dict(np.load(split))
    fit, predict, top = (OURS | PEERS)[name](data, int(threads), **json.loads(options))
    results = {}
    results["fit_s"], model = best_of(int(runs), fit)
    if predict:
        results["predict_s"], results["predicted"] = best_of(int(runs), lambda: predict(model))
    if top and "knn" not in name:
        results["lists"] = np.full((data["shape"][0], data["n"]), -1)
        results["top_s"], results["lists"][data["asked"]] = best_of(3 * int(runs) - 2, lambda: top(model))
    np.savez(out, peak_mib=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
