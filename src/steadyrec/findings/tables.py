"""What a scan found, as tables with the user's own ids."""

from functools import cached_property

import numpy as np
import polars as pl

from steadyrec.data import as_datetimes
from steadyrec.data.pairs import Distinct
from steadyrec.detectors.base import Detection, Detector
from steadyrec.findings.averages import item_averages
from steadyrec.findings.campaigns import campaign_ratings, describe_campaigns, ring_numbers
from steadyrec.findings.previous import Previous
from steadyrec.findings.wording import worded_for
from steadyrec.forks import check_polars_works
from steadyrec.scan.results import Change

TABLES = ("campaigns", "members", "rings", "ring_members", "accounts", "items", "weights", "changes")


class Findings:
    """Suspicious campaigns, rings and accounts, and what the ratings say without them. Tables are made on first use.

    With a `previous` scan, `campaigns`, `members` and `accounts` also say what is `new`.
    """

    def __init__(
        self, judged: Distinct, detection: Detection, detector: Detector, previous: Previous | None = None
    ) -> None:
        self.ratings = judged.data
        """Of events, a row for each user and item."""
        self._judged = judged
        self.detection = detection
        self.previous = previous
        self.detector = detector.name
        self.signs = {sign: worded_for(judged.data, text) for sign, text in detector.signs_in(judged.data).items()}

    def __repr__(self) -> str:
        flagged, accounts = int(self.detection.flagged.sum()), self.ratings.n_users
        campaigns = f"{len(self.campaigns):,} suspicious campaign{'' if len(self.campaigns) == 1 else 's'}"
        return f"<Findings: {campaigns}, {flagged:,} of {accounts:,} accounts flagged>"

    @cached_property
    def campaigns(self) -> pl.DataFrame:
        """One row for each item and direction, strongest first, with `evidence` that a moderator can check."""
        table = describe_campaigns(self.ratings, self.detection, self.campaign_ratings)
        if self.previous is None:
            return table
        joined = self.members.group_by("campaign").agg(joined=pl.col("new").sum().cast(pl.Int64))
        table = table.with_columns(new=self.previous.lacks_campaign(table))
        return table.join(joined, on="campaign", maintain_order="left")

    @cached_property
    def campaign_ratings(self) -> pl.DataFrame:
        """Each campaign's ratings, by position in `ratings`: campaign, direction, row, user, item."""
        return campaign_ratings(self.ratings, self.detection)

    @cached_property
    def members(self) -> pl.DataFrame:
        """The accounts of each campaign: campaign, user."""
        table = self.campaign_ratings.select("campaign", self._user_ids())
        return table if self.previous is None else table.with_columns(new=self.previous.lacks_member(table))

    @cached_property
    def rings(self) -> pl.DataFrame:
        """Groups that work many items together, largest first: ring, accounts, campaigns, ratings."""
        members = self._ring_positions
        votes = self.campaigns.group_by("ring").agg(campaigns=pl.len())
        lengths = pl.Series("ratings", self.ratings.user_counts[members["user"].to_numpy()])
        sizes = members.with_columns(lengths).group_by("ring").agg(pl.sum("ratings"), accounts=pl.len())
        table = sizes.join(votes, on="ring", how="left").fill_null(0).sort("ring")
        return table.select("ring", "accounts", "campaigns", "ratings").cast(pl.Int64)

    @cached_property
    def ring_members(self) -> pl.DataFrame:
        """The accounts of each ring: ring, user."""
        return self._ring_positions.select("ring", self._user_ids())

    @cached_property
    def accounts(self) -> pl.DataFrame:
        """Every account, most suspicious first: user, score, flagged, reason."""
        table = pl.DataFrame(
            {
                "user": self.ratings.user_ids.labels,
                "score": self.detection.scores.astype(np.float64),
                "flagged": self.detection.flagged,
            }
        ).with_columns(reason=self._reasons())
        if self.previous is not None:
            table = table.with_columns(new=pl.col("flagged") & self.previous.lacks_flag(table))
        return table.sort("flagged", "score", descending=True, maintain_order=True)

    @cached_property
    def items(self) -> pl.DataFrame:
        """Every item: item, ratings, discounted, raw_mean, corrected_mean, its 95% interval (low, high), flagged."""
        flagged = np.zeros(self.ratings.n_items, bool)
        flagged[self.campaign_ratings["item"].to_numpy()] = True
        return item_averages(self.ratings, self.detection.weights).with_columns(flagged=flagged)

    @cached_property
    def weights(self) -> pl.DataFrame:
        """Every rating or event, in the order of the source: user, item, weight."""
        rows, weights = self._judged.source, self._judged.per_row(self.detection.weights)
        return pl.DataFrame(
            {"user": rows.user_ids.at(rows.users), "item": rows.item_ids.at(rows.items), "weight": weights}
        )

    @cached_property
    def changes(self) -> pl.DataFrame:
        """Items whose ratings really changed, the clearest first: item, time, and the averages before and after."""
        check_polars_works()
        items, times, before, after = np.array(self.detection.changes, np.float64).reshape(-1, len(Change._fields)).T
        columns = {"item": self.ratings.item_ids.at(items.astype(np.int64)), "time": as_datetimes(times)}
        return pl.DataFrame(columns | {"before": before, "after": after})

    def _user_ids(self) -> pl.Expr:
        return pl.lit(self.ratings.user_ids.labels).gather(pl.col("user")).alias("user")

    @cached_property
    def _ring_positions(self) -> pl.DataFrame:
        check_polars_works()
        rings = self.detection.rings
        numbers = np.repeat(ring_numbers(rings), [len(ring) for ring in rings])
        users = np.concatenate([np.empty(0, np.int32), *rings]).astype(np.int32)
        return pl.DataFrame({"ring": numbers, "user": users}).sort("ring", "user")

    def _reasons(self) -> pl.Series:
        """Null for an account of which there is nothing to say."""
        item_text = pl.lit(self.ratings.item_ids.labels).gather(pl.col("item")).cast(pl.String)
        votes = self.campaign_ratings.group_by("user").agg(pl.first("direction", "item"), votes=pl.len())
        kind = pl.col("direction").replace_strict({"push": "push of", "nuke": "nuke of"}, default="campaign on")
        others = pl.col("votes") - 1
        more = pl.when(others > 0).then(pl.format(" and in {} more", others)).otherwise(pl.lit(""))
        votes = votes.select(
            "user",
            voted=pl.format(worded_for(self.ratings, "voted in a suspicious {} item {}{}"), kind, item_text, more),
        )
        rings = self._ring_positions.group_by("user").agg(ring=pl.format("in ring {}", pl.min("ring")))
        table = pl.DataFrame({"flagged": self.detection.flagged}).select(
            "flagged", user=pl.int_range(pl.len(), dtype=pl.Int32)
        )
        texts = [
            pl.DataFrame(list(by_user.items()), {"user": pl.Int32, name: pl.String}, orient="row")
            for name, by_user in (("ruling", self.detection.rulings), ("given", self.detection.reasons))
        ]
        for part in (votes, rings, *texts):
            table = table.join(part, on="user", how="left", maintain_order="left")
        reason = pl.concat_str("ruling", "voted", "ring", "given", separator="; ", ignore_nulls=True)
        unexplained = pl.when("flagged").then(pl.lit(f"high score from the detector {self.detector}"))
        return table.select(pl.when(reason != "").then(reason).otherwise(unexplained)).to_series()
