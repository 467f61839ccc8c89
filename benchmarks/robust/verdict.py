"""From single trials to cells (means over targets), and from cells to the goals that they meet."""

import polars as pl
from polars import col

CELL = ("set", "kind", "attack", "timing", "size", "direction")
_slow = (col("timing") != "burst") & (col("size") >= 0.05)
# A goal: which cells it is about, their figure, and its limit.
GOALS = {
    "generated, extreme votes": (col("kind") == "generated", col("shift"), pl.lit(0.05)),
    "copies, hijacks, softened: burst": (
        col("kind").is_in(["real", "softened"]) & (col("timing") == "burst"),
        col("shift"),
        pl.lit(0.10),
    ),
    "copies, hijacks: drip or no times, from 5%": ((col("kind") == "real") & _slow, col("shift"), pl.lit(0.25)),
    "softened: drip or no times, from 5%": ((col("kind") == "softened") & _slow, col("shift"), col("plain_shift") / 2),
    "top-50 hit ratio moves": (
        col("kind").is_in(["generated", "exposure"]) | (col("timing") == "burst") | _slow,
        col("move").abs(),
        pl.max_horizontal(0.02, col("plain_move").abs() / 4),
    ),
    "shift above bayes-mf's": (pl.lit(True), col("shift") - col("plain_shift"), pl.lit(0.02)),
}
F1 = 2 * col("caught").sum() / (col("fakes") + col("caught") + col("accused")).sum()


def tables(trials):
    ours = trials.filter(detector="scan")
    cells = ours.group_by(CELL, maintain_order=True).agg(pl.mean("shift", "plain_shift", "move", "plain_move"))
    judged = pl.concat(
        cells.filter(about).select(*CELL, "plain_shift", goal=pl.lit(goal), figure=figure, limit=limit)
        for goal, (about, figure, limit) in GOALS.items()
    ).with_columns(met=col("figure") <= col("limit"))
    generated = (col("kind") == "generated") & (col("fakes") >= 20)
    compared = trials.join(trials.filter(detector="pca"), on=[*CELL, "target"], how="semi")
    return {
        "Goals, in stars of a 1-5 scale": judged.group_by("goal", maintain_order=True).agg(
            cells=pl.len(), met=pl.sum("met"), mean=pl.mean("figure"), worst=pl.max("figure")
        ),
        "Cells that miss": judged.filter(~col("met")).select("goal", *CELL[:1], *CELL[2:], "figure", "limit"),
        "Mean shift by attack: bayes-mf, then hardened by timing": _by_attack(cells),
        "F1 on generated accounts, attacks of 20 or more": pl.concat([ours, ours.with_columns(set=pl.lit("all"))])
        .filter(generated)
        .group_by("set", maintain_order=True)
        .agg(f1=F1),
        "Each detector in front of bayes-mf, on the same bursts": compared.group_by(
            "detector", maintain_order=True
        ).agg(
            *(col("shift").filter(kind=kind).mean().alias(kind) for kind in ("generated", "real", "softened")),
            f1=2
            * col("caught").filter(generated).sum()
            / (col("fakes") + col("caught") + col("accused")).filter(generated).sum(),
        ),
    }


def _by_attack(cells):
    plain = cells.with_columns(timing=pl.lit("bayes-mf"), shift="plain_shift")
    return pl.concat([plain, cells]).pivot("timing", index=["set", "attack"], values="shift", aggregate_function="mean")
