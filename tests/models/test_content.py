import numpy as np
import polars as pl
import pytest

from steadyrec.arrays import Rows
from steadyrec.data import Scale
from steadyrec.errors import ModelFileError
from steadyrec.models.parts.catalogue import Content
from steadyrec.models.parts.stored import Stored

N, GROUPS = 240, 4
GROUP = np.arange(N) % GROUPS
NEW = np.arange(N) >= 200
RNG = np.random.default_rng(0)
TASTES = (np.eye(GROUPS, 8)[GROUP] + RNG.normal(0, 0.1, (N, 8))) * ~NEW[:, None]
VECTORS = 5 + np.eye(GROUPS, 6)[GROUP] + RNG.normal(0, 0.1, (N, 6))
JUNK = {"weight": RNG.normal(size=N), "shelf": RNG.choice(list("abcde"), N), "url": [f"x.org/{at}" for at in range(N)]}


def fitted(columns, tastes=TASTES):
    return Content.fit(pl.DataFrame(columns), tastes, 10.0 * tastes.any(axis=1))


def whole(content):
    terms = np.zeros((N, content.terms.columns.max(initial=0) + 1))
    terms[content.terms.owners, content.terms.columns] = content.terms.values
    return np.hstack([terms, content.vectors])


COLUMNS = {
    "category": {"c": np.array(["Home", "Home & Garden", "Toys", "Toy cars"])[GROUP]},
    "tags": {"c": [[f"tag {group}", f"own {at}"] for at, group in enumerate(GROUP)]},
    "codes of tags": {"c": [[10 + group, 100 + at] for at, group in enumerate(GROUP)]},
    "text without spaces": {
        "c": [["紅茶", "自転車", "รองเท้า", "カメラ"][g] + chr(0x4E00 + at) for at, g in enumerate(GROUP)]
    },
    "number": {"c": 10.0**GROUP * RNG.uniform(1, 2, N)},
    "code": {"c": np.array([7, 900, 8, 901])[GROUP]},
    "date": {"c": pl.Series(GROUP * 400 + RNG.integers(0, 99, N)).cast(pl.Date)},
    "flags": {f"is_{group}": (group == GROUP).astype(int) for group in range(GROUPS)},
    "vector": {"c": VECTORS},
    "long vector": {"c": np.tile(VECTORS, 50).tolist()},
    "numbered columns": {f"e{at}": column for at, column in enumerate(VECTORS.T)},
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_new_items_are_found_by_any_kind_of_column_among_useless_ones(kind):
    content, new = fitted(COLUMNS[kind] | JUNK), np.flatnonzero(NEW)
    for group in range(GROUPS):
        scores = content.among(new).scores(Rows.single(np.flatnonzero(group == GROUP)[:10], np.ones(10)))[0]
        assert (GROUP[new[np.argsort(-scores)[:8]]] == group).all()


def test_events_tie_together_terms_that_no_item_shares():
    content = fitted({"tag": [f"{group}x{at // GROUPS % 2}" for at, group in enumerate(GROUP)]})
    alike = content.similarities(200)
    assert alike[204] > 0.2 > alike[205]  # both have another tag than item 200, and only 204 its audience


def test_scores_are_inner_products_of_unit_vectors():
    content = fitted(COLUMNS["tags"] | COLUMNS["vector"] | {"price": COLUMNS["number"]["c"], "t": COLUMNS["tags"]["c"]})
    vectors = whole(content)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    profiles = Rows(np.array([0, 3, 3, 4]), np.array([0, 4, 201, 7], np.int32), np.array([1, -1, 2, 1], np.float32))
    expected = np.array([vectors[0] - vectors[4] + 2 * vectors[201], 0 * vectors[0], vectors[7]]) @ vectors.T
    np.testing.assert_allclose(content.scores(profiles), expected, atol=1e-5)
    np.testing.assert_allclose(content.shares(np.array([5, 2]), 7), expected[2, [5, 2]], atol=1e-5)


@pytest.mark.parametrize("tastes", [TASTES, 0 * TASTES])
def test_empty_and_odd_columns_describe_nothing(tastes):
    odd = {"a": [None] * N, "b": ["same"] * N, "c": [np.nan] * N, "d": [b"\xff"] * N, "e": [[]] * N, "*": [2] * N}
    content = fitted(odd, tastes)
    assert np.isfinite(content.vectors).all()
    assert not content.described[NEW].any()
    assert not content.similarities(0)[NEW].any()


def test_it_is_saved_as_checked_arrays():
    content = fitted(COLUMNS["category"] | JUNK)
    arrays = dict(content.arrays())
    assert (Content.restore(Stored(arrays, 1, N, Scale(1, 1))).similarities(3) == content.similarities(3)).all()
    arrays["content.terms.columns"] = arrays["content.terms.columns"] + 10**6
    with pytest.raises(ModelFileError):
        Content.restore(Stored(arrays, 1, N, Scale(1, 1)))
