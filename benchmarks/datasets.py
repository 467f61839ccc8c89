"""Where the public data sets lie in the folder that the benchmarks are given."""

import polars as pl

from steadyrec.io import read_events, read_ratings

FILES = {
    "ml-100k": "ml-100k/u.data",
    "ml-1m": "ml-1m/ratings.tsv",
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "movietweetings": "movietweetings-100k/ratings.dat",
    "epinions": "epinions/ratings.csv.gz",
    "jester": "jester/ratings.csv.gz",
    "amazon-spammers": "amazon-spammers/profiles.txt",
    "yelp-chicago": "yelp-chicago/ratings.csv",
    "bitcoin-alpha": "bitcoin-alpha/ratings.csv",
}
EVENT_FILES = {
    "gowalla": "gowalla/train.csv.gz",
    "online-retail": "online-retail/events.csv.gz",
    "retailrocket": "retailrocket/events.csv",
    "citeulike": "citeulike/events.csv.gz",
    "wikipedia-vandals": "wikipedia-vandals/events.csv.gz",
}
LABELS = {
    "amazon-spammers": "amazon-spammers/labels.txt",
    "yelp-chicago": "yelp-chicago/labels.csv",
    "bitcoin-alpha": "bitcoin-alpha/labels.csv",
}


def load(folder, name):
    return read_ratings(folder / FILES[name])


def load_events(folder, name):
    """Of Online Retail, the rows with a customer and a positive quantity."""
    path = folder / EVENT_FILES[name]
    if name != "online-retail":
        return read_events(path)
    rows = pl.read_csv(path, infer_schema=False).select(
        user="CustomerID", item="StockCode", time="InvoiceDate", count=pl.col("Quantity").cast(pl.Float64)
    )
    return read_events(rows.filter(pl.col("user").is_not_null(), pl.col("count") > 0))
