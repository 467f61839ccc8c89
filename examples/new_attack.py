"""Add an attack, and find what it costs.  Usage: python new_attack.py RATINGS"""

import sys

import steadyrec as sr
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene


class Grump(Attack):
    """Accounts that find popular items worse than others do, so that their praise for the target counts for more."""

    name = "grump"

    gloom: float = 1.0
    """Stars below each filler's mean."""

    def profiles(self, scene: Scene) -> Profiles:
        popular = scene.other_items()[:300]
        fillers = scene.around_item_means(scene.draw(popular))
        return Profiles(fillers.holding(fillers.values - self.gloom * scene.ratings.scale.star))


if __name__ == "__main__":
    ratings = sr.read_ratings(sys.argv[1])
    print(sr.attack(ratings, Grump(gloom=1.5, size=0.03, pace="drip")).summary)

    report = sr.audit(ratings, ["bayes-mf"], attacks=[Grump(), "average"], direction="push")
    print(report.costs.filter(goal="half-star", attacker="outsider").select("item", "accounts", "attack"))
