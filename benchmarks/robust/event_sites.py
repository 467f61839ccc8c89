"""An event log with further rows, scanned and fitted. Users and items go by their ids as text."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from steadyrec.data import Dataset, Ids
from steadyrec.detectors.scan import Scan
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.recommend.ranking import Ranker

TOP, PANEL = 10, 2000


def frame_of(events):
    """With `against` even where no event is, so that any two parts of a log can be joined."""
    return events.to_frame().cast({"user": pl.String, "item": pl.String}).with_columns(against=events.values < 0)


@dataclass
class Site:
    name: str
    events: Dataset
    fits: bool
    seed: int

    @cached_property
    def frame(self):
        return frame_of(self.events)

    @cached_property
    def panel(self):
        """The real users whose lists are looked at."""
        return self.frame["user"].unique().sort().shuffle(self.seed).head(PANEL)

    @cached_property
    def clean(self):
        return self.plus()

    def plus(self, *added):
        frame = pl.concat([self.frame, *(each.select(self.frame.columns) for each in added)], how="vertical_relaxed")
        return Scanned(self, Dataset.from_frame(frame).shuffled(np.random.default_rng(self.seed))[0])


@dataclass
class Scanned:
    site: Site
    events: Dataset

    @cached_property
    def screening(self):
        """The scan sees the users numbered in random order."""
        numbers = Ids(pl.int_range(self.events.n_users, eager=True))
        return Scan().screen(replace(self.events, user_ids=numbers))

    @property
    def found(self):
        return self.screening.detection

    @cached_property
    def pairs(self):
        """user, item, and the weight that the scan left to their events."""
        rows = self.events.to_frame([]).with_columns(weight=self.screening.weights)
        return rows.group_by("user", "item").agg(pl.max("weight"))

    @cached_property
    def flagged(self):
        return self.events.user_ids.labels.filter(self.found.flagged)

    @cached_property
    def named(self):
        return {self.events.item_ids.labels[int(campaign.item)] for campaign in self.found.campaigns}

    @cached_property
    def undefended(self):
        """The panel's top tens from `bayes-mf`, as positions."""
        return self._lists(None)

    @cached_property
    def hardened(self):
        return self.undefended if self.screening.weights.min() == 1 else self._lists(self.screening.weights)

    def _lists(self, weights):
        trained = fit_scorer(self.events, "bayes-mf", weights=weights).trained()
        return Ranker(trained).top(trained.known(self.events.user_ids.find(self.site.panel)), TOP).items

    def shares(self, items):
        """The items' mean share of the top tens: with the scan, and without."""
        positions = self.events.item_ids.find(items)
        return np.array(
            [np.isin(each, positions[positions >= 0]).sum() / len(each) / len(items) for each in self.lists]
        )

    @property
    def lists(self):
        return self.hardened, self.undefended
