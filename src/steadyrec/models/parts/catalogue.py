"""What a catalogue says about which items are alike, for items with few events or none."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints, NamedArrays, Rows, count_each, starts_of
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.products import sparse_product
from steadyrec.models.parts.stored import Stored, under


@dataclass(frozen=True)
class Content:
    """A vector c_i for each item, `terms` and `vectors` side by side. Its length is 1, or less where cells are empty.

        score_ui = sum_j x_uj c_j . c_i

    x_u is the user's profile. `content_fitting.py` makes the vectors.
    """

    terms: Rows  # items x terms: words, tags, categories and ranges of numbers
    vectors: Floats  # items x dimensions: the user's own vectors, then the taste that the item's content predicts

    @classmethod
    def fit(cls, attributes: pl.DataFrame, tastes: Floats, mass: Floats, seed: int = 0) -> Content:
        """`tastes` is items x rank, from who picked what, and `mass` is each item's summed weight of users.

        Both must come from weighted rows. Only the direction of a taste matters, and a higher rank gives better lists.
        """
        from steadyrec.models.parts.content_fitting import fit_content  # a saved model does without SciPy

        return cls(*fit_content(attributes, tastes, mass, seed))

    @cached_property
    def described(self) -> Flags:
        """The items whose vector is not 0."""
        return np.asarray((self.terms.lengths > 0) | self.vectors.any(axis=1))

    @cached_property
    def _everything(self) -> Candidates:
        return self.among(np.arange(self.terms.height))

    def among(self, items: Ints) -> Candidates:
        """For scoring only some items, such as those with few events. Make it once, and keep it."""
        terms, width = self.terms.take(items), int(self.terms.columns.max(initial=-1)) + 1
        order = np.argsort(terms.columns, kind="stable")
        by_term = Rows(starts_of(count_each(terms.columns, width)), terms.owners[order], terms.values[order])
        is_all = np.array_equal(items, np.arange(self.terms.height))
        return Candidates(self, by_term, self.vectors if is_all else self.vectors[items])

    def scores(self, profiles: Rows) -> Floats:
        """Profiles x items. A profile's values may be negative."""
        return self._everything.scores(profiles)

    def similarities(self, item: int) -> Floats:
        """c_item . c_i for every item i."""
        return np.asarray(self.scores(Rows.single(np.array([item]), np.ones(1)))[0])

    def shares(self, items: Ints, item: int) -> Floats:
        """c_j . c_item for each j in `items`: what it adds to the item's score."""
        return np.asarray(self.among(items).scores(Rows.single(np.array([item]), np.ones(1)))[0])

    def arrays(self) -> NamedArrays:
        return under("content", {"vectors": self.vectors, **under("terms", self.terms)})

    @classmethod
    def restore(cls, stored: Stored) -> Content:
        part = stored.part("content")
        entries = len(part.array("terms.columns", np.int32, None))  # every term is in use, so there are no more
        return cls(part.rows("terms", stored.n_items, entries), part.array("vectors", np.float32, stored.n_items, None))


@dataclass(frozen=True)
class Candidates:
    content: Content
    by_term: Rows  # terms x candidates
    vectors: Floats

    def scores(self, profiles: Rows) -> Floats:
        """Profiles x candidates, in float32."""
        scores = np.asarray(sparse_product(profiles, self.content.vectors) @ self.vectors.T)
        _add_shared_terms(profiles, self.content.terms, self.by_term, scores)
        return scores


@kernel
def _add_shared_terms(profiles: Rows, terms: Rows, by_term: Rows, scores: Floats) -> None:
    """scores += profiles @ terms @ by_term."""
    sums = np.zeros(len(by_term.starts) - 1, np.float32)
    for row in range(len(scores)):
        entries = range(profiles.starts[row], profiles.starts[row + 1])
        for entry in entries:
            item = profiles.columns[entry]
            for at in range(terms.starts[item], terms.starts[item + 1]):
                sums[terms.columns[at]] += profiles.values[entry] * terms.values[at]
        for entry in entries:
            item = profiles.columns[entry]
            for term in terms.columns[terms.starts[item] : terms.starts[item + 1]]:
                total, sums[term] = sums[term], 0  # so each term is spent once
                if total != 0:
                    for at in range(by_term.starts[term], by_term.starts[term + 1]):
                        scores[row, by_term.columns[at]] += total * by_term.values[at]
