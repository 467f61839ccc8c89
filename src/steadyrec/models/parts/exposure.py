"""How likely a user is to pick an item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.errors import ModelFileError
from steadyrec.kernels.sketches import Arranged, arrange, weighted_lengths
from steadyrec.kernels.top_n import Items
from steadyrec.models.parts.catalogue import Content
from steadyrec.models.parts.co_occurrence import no_links
from steadyrec.models.parts.embedding import ITEM_DAMPING, Embedding
from steadyrec.models.parts.interests import Mix
from steadyrec.models.parts.new_items import NewItems
from steadyrec.models.parts.stored import Stored, under
from steadyrec.models.parts.trends import Trends


@dataclass(frozen=True, eq=False)
class Exposure:
    """All that users share. With x the user's interests, and the numbers of a `Mix`:

        a_ui = trend_i sum_j x_uj (low_rank (e_j * signal) . e_i (n_i + 1)^0.5 + links S_ji + content K_ji)
        f_i  = popularity now_i
        exposure_ui = a_ui + f_i, or f_i^2 / (f_i - a_ui) if a_ui < 0

    The first term rebuilds the user's row from its strong directions (PureSVD, Cremonesi et al. 2010). S is that of
    `co_occurrence`, and K that of `NewItems`. All are learned from weighted rows, so discounted ones buy no exposure.
    """

    embedding: Embedding
    links: Rows
    trends: Trends
    content: Content | None = None

    @classmethod
    def of_low_rank(cls, embedding: Embedding) -> Exposure:
        return cls(embedding, no_links(len(embedding.item_mass)), Trends.none(embedding.item_mass))

    @cached_property
    def new_items(self) -> NewItems | None:
        return None if self.content is None else NewItems(self.content, self.embedding.item_mass)

    @cached_property
    def lengths(self) -> Floats:
        """The length of each item's vector, with the directions weighted by their signal."""
        return weighted_lengths(self.embedding.item_vectors, self.embedding.signal)

    @cached_property
    def boost(self) -> Floats:
        return np.asarray((self.embedding.item_mass + 1) ** (2 * ITEM_DAMPING) * self.trends.factors)

    @cached_property
    def items(self) -> Items:
        numbers = np.column_stack([self.boost, self.trends.now, self.trends.factors, self.lengths * self.boost])
        return Items(np.ascontiguousarray(self.embedding.item_vectors), self.embedding.signal, numbers, *self.links)

    @cached_property
    def everything(self) -> Arranged:
        return self.arranged(np.arange(len(self.lengths)))

    def arranged(self, among: Ints) -> Arranged:
        return arrange(self.items.vectors, self.embedding.signal, self.lengths, self.boost, self.trends.now, among)

    def shares(self, items: Ints, item: int, mix: Mix) -> Floats:
        """What an interest of 1 in each of these items adds to the affinity a of one."""
        vectors, links = self.embedding.item_vectors, self.links.take(items)
        towards = vectors[item] * self.embedding.signal * self.boost[item]
        sparse = mix.links * links.holding(links.values * (links.columns == item)).sums()
        if self.new_items:
            sparse += mix.content * self.new_items.shares(items, item)
        return np.asarray(
            mix.low_rank * np.einsum("jk,k->j", vectors[items], towards) + sparse * self.trends.factors[item]
        )

    def arrays(self) -> NamedArrays:
        content = {} if self.content is None else self.content.arrays()
        return {
            **self.embedding.arrays(),
            **under("links", self.links),
            **under("trends", self.trends._asdict()),
            **content,
        }

    @classmethod
    def restore(cls, stored: Stored) -> Exposure:
        embedding, n_items = Embedding.restore(stored), stored.n_items
        if embedding.item_mass.sum() <= 0 or min([embedding.item_mass.min(), *embedding.signal]) < 0:
            raise ModelFileError("its weights are not positive")
        if stored.version == 1:
            return cls.of_low_rank(embedding)
        trends = Trends._make(stored.part("trends").array(name, np.float32, n_items) for name in Trends._fields)
        if trends.now.min() < 0 or trends.factors.min() <= 0:
            raise ModelFileError("its trends are not positive")
        content = Content.restore(stored) if "content" in stored.parts else None
        return cls(embedding, stored.rows("links", n_items, n_items), trends, content)
