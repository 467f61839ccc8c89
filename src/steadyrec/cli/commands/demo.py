"""`steadyrec demo`."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

import steadyrec as sr
from steadyrec.cli.options import Seed
from steadyrec.cli.output import AsJson, show

if TYPE_CHECKING:
    from steadyrec.evaluation.demonstration import Demo

_WIDTH = 100


def run(
    seed: Seed = 0,
    events: Annotated[bool, typer.Option("--events", help="Only the shop's clicks and purchases, in full.")] = False,
    as_json: AsJson = False,
) -> None:
    """Plant a campaign in generated ratings and events, and see which model it fools. Needs no download."""
    story = sr.demo(seed, events)
    if as_json:
        show(story.results, as_json)
        return
    _print(_chapters(story))
    if not events:
        shop = sr.demo(seed, events=True)
        _print({"6. The same without ratings (`demo --events` shows all)": [_site(shop), _attack(shop), *_harm(shop)]})
        print("Next, on your own ratings:  steadyrec train ratings.csv -o site.model")
    print("On your own events:         steadyrec train log.csv --events -o site.model")


def _print(chapters: dict[str, list[str]]) -> None:
    for heading, paragraphs in chapters.items():
        print(heading)
        for paragraph in paragraphs:
            print(textwrap.fill(paragraph, _WIDTH, initial_indent="   ", subsequent_indent="   "))
        print()


def _chapters(story: Demo) -> dict[str, list[str]]:
    fake, flagged = story.attacked.fake_accounts, story.findings.detection.flagged
    left = story.findings.weights["weight"].to_numpy()[story.attacked.fake_votes].mean()
    return {
        "1. A generated site": [_site(story)],
        "2. The attack": [_attack(story)],
        f"3. Item {story.item} as real users see it, before and after": _harm(story),
        "4. What the scan behind hardened found, with no labels": [
            *(
                f"Item {item}, {direction}: {evidence}"
                for item, direction, evidence in story.findings.campaigns["item", "direction", "evidence"].rows()
            ),
            f"It left the fakes {left:.0%} of their weight on the item. "
            f"It flagged {(flagged & fake).sum():,} of the {fake.sum():,} fakes, "
            f"and {(flagged & ~fake).sum():,} of the {(~fake).sum():,} real users.",
        ],
        f"5. Accuracy when nobody attacks, on held-back {story.ratings.noun}s": _by_model(
            story, "RMSE {rmse:.3f}, ", "nDCG@10 {ndcg:.3f}"
        ),
    }


def _site(story: Demo) -> str:
    data = story.ratings
    own = data.values[data.items == data.item_ids.find([story.item])[0]]
    if data.is_events:
        return (
            f"{data.n_users:,} users of a shop made {len(data):,} views, carts, purchases and returns of "
            f"{data.n_items:,} items. Item {story.item} has {len(own)} of them."
        )
    return (
        f"{data.n_users:,} users gave {len(data):,} ratings to {data.n_items:,} items. "
        f"Item {story.item} has {len(own)} of them, and averages {own.mean():.1f} stars."
    )


def _attack(story: Demo) -> str:
    fakes = f"{story.attacked.fake_accounts.sum():,} fake accounts"
    if story.ratings.is_events:
        return f"{fakes} come back to it again and again. As a disguise, each also opens hits and other items."
    return (
        f"{fakes} give it {story.ratings.scale.high:g} stars. As a disguise, each also rates "
        "as many other items as a real user does, at about their usual marks."
    )


def _harm(story: Demo) -> list[str]:
    return _by_model(
        story,
        "predicted rating {rating_before:.2f} -> {rating_after:.2f}, ",
        "in the top ten of {top_ten_before:.1%} -> {top_ten_after:.1%} of users",
    )


def _by_model(story: Demo, of_ratings: str, of_lists: str) -> list[str]:
    line = "{model:<9} " + of_ratings * (not story.ratings.is_events) + of_lists
    return [line.format(**row) for row in story.results.rows(named=True)]
