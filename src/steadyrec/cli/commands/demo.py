"""`steadyrec demo`."""

import textwrap
from typing import TYPE_CHECKING

import steadyrec as sr
from steadyrec.cli.options import Seed
from steadyrec.cli.output import AsJson, show

if TYPE_CHECKING:
    from steadyrec.evaluation.demonstration import Demo

_WIDTH = 100


def run(seed: Seed = 0, as_json: AsJson = False) -> None:
    """Plant a campaign in generated ratings, and see which model it fools. Needs no download."""

    story = sr.demo(seed)
    if as_json:
        show(story.results, as_json)
        return
    for heading, paragraphs in _chapters(story).items():
        print(heading)
        for paragraph in paragraphs:
            print(textwrap.fill(paragraph, _WIDTH, initial_indent="   ", subsequent_indent="   "))
        print()
    print("Next, on your own ratings:  steadyrec train ratings.csv -o site.model")


def _chapters(story: Demo) -> dict[str, list[str]]:
    ratings, fake, flagged = story.ratings, story.attacked.fake_accounts, story.findings.detection.flagged
    votes = ratings.values[ratings.items == ratings.item_ids.find([story.item])[0]]
    results = story.results.rows(named=True)
    return {
        "1. A generated site": [
            f"{ratings.n_users:,} users gave {len(ratings):,} ratings to {ratings.n_items:,} items. "
            f"Item {story.item} has {len(votes)} of them, and averages {votes.mean():.1f} stars."
        ],
        "2. The attack": [
            f"{fake.sum():,} fake accounts give it {ratings.scale.high:g} stars. As a disguise, each also rates "
            "as many other items as a real user does, at about their usual marks."
        ],
        f"3. Item {story.item} as real users see it, before and after": [
            f"{row['model']:<9} predicted rating {row['rating_before']:.2f} -> {row['rating_after']:.2f}, "
            f"in the top ten of {row['top_ten_before']:.1%} -> {row['top_ten_after']:.1%} of users"
            for row in results
        ],
        "4. What the scan behind hardened found, with no labels": [
            *(
                f"Item {item}, {direction}: {evidence}"
                for item, direction, evidence in story.findings.campaigns["item", "direction", "evidence"].rows()
            ),
            f"It flagged {(flagged & fake).sum():,} of the {fake.sum():,} fakes, "
            f"and {(flagged & ~fake).sum():,} of the {(~fake).sum():,} real users.",
        ],
        "5. Accuracy when nobody attacks, on held-back ratings": [
            f"{row['model']:<9} RMSE {row['rmse']:.3f}, nDCG@10 {row['ndcg']:.3f}" for row in results
        ],
    }
