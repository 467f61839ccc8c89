"""The commands that use a saved model print what the library returns."""

import json

import polars as pl
import pytest

import steadyrec as sr
from steadyrec.io.writing import csv_text, json_text
from tests.support import ratings_of, steadyrec, steadyrec_here
from tests.using.site import fitted


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("using")
    fitted().save(folder / "m.model")
    (folder / "titles.csv").write_text("item,title\n" + "".join(f'{item},"Film, {item}"\n' for item in range(2, 401)))
    (folder / "me.csv").write_text("item,rating\n1,5\n2,1\n")
    return folder


def run(folder, command, line, **options):
    done = steadyrec(command, "m.model", *line.split(), cwd=folder, **options)
    assert done.returncode == 0, done.stderr
    return done


def titled(table):
    titles = table.select(title=pl.when(pl.col("item") != 1).then(pl.format("Film, {}", "item"))).to_series()
    return table.insert_column(table.get_column_index("item") + 1, titles)


def test_recommend_for_everyone(folder):
    done = steadyrec_here("recommend", folder / "m.model", "-n", 2)
    assert done.stdout == csv_text(fitted().recommend(fitted().users, 2))


def test_recommend_for_named_users_says_where_it_fell_back(folder):
    done = run(folder, "recommend", "1 nobody --user 2 --only 5,6,new --only 7 --exclude 6 --json")
    assert json.loads(done.stdout) == json.loads(json_text(fitted().recommend([1, "nobody", 2], only=[5, "new", 7])))
    assert "the user 'nobody'" in done.stderr
    assert "the item 'new'" in done.stderr


def test_recommend_for_a_profile_with_titles(folder):
    done = run(folder, "recommend", "--profile me.csv --user 3 --items titles.csv")
    assert done.stdout == csv_text(titled(fitted().recommend_for({1: 5, 2: 1}, user=3)))
    assert "not know" not in done.stderr


def test_a_piped_profile_and_an_exclusion_that_excludes_nothing(folder):
    done = run(folder, "recommend", "--profile - --exclude blocked.txt", input="1,5\n2,1\n")
    assert done.stdout == csv_text(fitted().recommend_for({1: 5, 2: 1}))
    assert "does not know the item 'blocked.txt'" in done.stderr


def test_predict_keeps_order_and_repeats(folder):
    done = run(folder, "predict", "- --items titles.csv", input="user,item\n2,1\n1,2\n999,3\n2,1\n")
    assert done.stdout == csv_text(titled(fitted().predictions([2, 1, 999, 2], [1, 2, 3, 1])))
    assert "1 of 4 pairs" in done.stderr


def test_explain(folder):
    item = fitted().recommend(1, 1)["item"][0]
    done = steadyrec_here(
        "explain", folder / "m.model", *f"--user 1 --item {item} -n 2 --items".split(), folder / "titles.csv"
    )
    assert done.stdout == csv_text(titled(fitted().explain(1, item, 2)))
    assert len(done.stdout.splitlines()) == 3


def test_similar(folder):
    item = fitted().items[3]
    assert steadyrec_here("similar", folder / "m.model", item, "-n", 3).stdout == csv_text(fitted().similar(item, 3))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("recommend me.csv", "not a steadyrec model"),
        ("recommend m.model 1 -n 0", "at least 1"),
        ("recommend m.model 1 2 --profile me.csv", "one person's"),
        ("recommend m.model --user=", "id is empty"),
        ("recommend m.model caf\udce9", "not text in UTF-8"),
        ("explain m.model --item 1", "--user or --profile"),
    ],
)
def test_bad_input_gets_one_message(folder, line, cause):
    done = steadyrec(*line.split(), cwd=folder)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr


def test_predict_refuses_pairs_whose_columns_are_swapped(tmp_path):
    sr.fit(ratings_of([("ann", "x", 4.0), ("bob", "y", 2.0)]), "baseline").save(tmp_path / "m.model")
    done = steadyrec("predict", tmp_path / "m.model", "-", input="user,item\nx,bob\ny,ann\n")
    assert (done.returncode, done.stdout, "swapped" in done.stderr) == (2, "", True)
    assert "2 of 2 pairs" in run(tmp_path, "predict", "-", input="user,item\ncy,z\ndee,z\n").stderr
