"""Where the public data sets lie in the folder that the benchmarks are given."""

from steadyrec.io import read_ratings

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
LABELS = {
    "amazon-spammers": "amazon-spammers/labels.txt",
    "yelp-chicago": "yelp-chicago/labels.csv",
    "bitcoin-alpha": "bitcoin-alpha/labels.csv",
}


def load(folder, name):
    return read_ratings(folder / FILES[name])
