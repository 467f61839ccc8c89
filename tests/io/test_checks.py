"""Each column's values must fit its role."""

import logging
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from steadyrec.io import inspect, read_ratings
from tests.io.samples import CSV, refusal, rows
from tests.support import main_here

N = 120
ROW = np.arange(N)
USERS, ITEMS = [f"ann{n // 4}" for n in ROW], [f"lamp-{(7 * n) % 13}" for n in ROW]
STARS = np.random.default_rng(0).integers(1, 6, N)
DAYS = [date(2023, 1 + n % 12, 1 + n % 28) for n in ROW]
SITE = pl.DataFrame({"user": USERS, "item": ITEMS, "rating": STARS})
HEADLINES = [f"Broke on day {n}" for n in ROW]


@pytest.fixture
def saved(file):
    return lambda table, header=True: file(table.write_csv(include_header=header))


def test_a_headline_is_no_item(saved):
    assert "headlines" in refusal(saved(SITE.drop("item").with_columns(title=pl.Series(HEADLINES))))
    assert "headlines" in refusal(saved(SITE.rename({"item": "title"}).with_columns(body=pl.Series(HEADLINES))))
    assert "headlines" in refusal(saved(SITE.with_columns(item=pl.Series(HEADLINES)), header=False))
    assert "item column" in refusal(saved(SITE.drop("item").with_columns(content=pl.Series(HEADLINES))))
    assert rows(saved(SITE.rename({"item": "listing_slug"}).with_columns(title=pl.Series(HEADLINES)))) == SITE.rows()


def test_a_title_that_recurs_or_is_confirmed_is_the_item(saved):
    assert read_ratings(saved(SITE.with_columns(title="The " + pl.col("item")).drop("item"))).n_items == 13
    assert read_ratings(SITE.drop("item").with_columns(title=pl.Series(HEADLINES)), item_column="title").n_items == N


@pytest.mark.parametrize("step", [0.01, 0.5, 1])
def test_an_items_average_is_no_rating(saved, step):
    table = SITE.with_columns(mark="rating", rating=(pl.mean("rating").over("item") / step).round() * step)
    assert all(part in refusal(saved(table)) for part in ("average", "'mark'", "--rating-column"))
    assert rows(saved(table), rating_column="mark") == SITE.rows()
    assert len(rows(saved(table), rating_column="rating")) == N


def test_ratings_that_agree_for_another_reason():
    assert len(rows(SITE.with_columns(rating=1, note=0))) == N
    assert len(rows(SITE.with_columns(item=ROW, rating=STARS + 0.1))) == N
    assert len(rows(SITE.with_columns(user=ROW))) == N  # everybody wrote one review


@pytest.mark.parametrize("name", ["wine_wineid", "wine/wineId", "wine_handle", "review_wine_id"])
def test_an_id_beats_a_name(saved, name):
    assert rows(saved(SITE.rename({"item": name}).with_columns(wine_name=pl.lit("Red")))) == SITE.rows()


def test_a_name_that_two_ids_share_is_asked_about(saved):
    table = SITE.rename({"item": "vintage_id"}).with_columns(wine_name="vintage_id", review_id=ROW, shop_id=ROW % 2)
    assert inspect(saved(table)).columns["item"] == "wine_name"
    table = table.with_columns(pl.col("wine_name").replace("lamp-1", "lamp-2"))
    assert "'wine_name' gives one name to several ids of the column 'vintage_id'" in refusal(saved(table))


def test_namesakes_are_told_by_their_addresses():
    table = SITE.drop("user").with_columns(reviewer_name=ROW % 100, reviewer_email=ROW).cast({"reviewer_name": str})
    assert "'reviewer_email'" in refusal(table)


def test_a_name_that_most_rows_repeat_is_asked_about():
    assert "most would be dropped" in refusal(SITE.drop("item").with_columns(place=pl.lit("Leeds")))


def test_an_authors_other_ids():
    assert inspect(SITE.rename({"user": "author.forumid"})).columns["user"] == "author.forumid"
    assert "user column" in refusal(SITE.rename({"user": "author_group_id"}))


def test_the_user_0_needs_fewer_repeats_unless_items_start_at_0_too():
    table = pl.DataFrame({"user": [0, 0, 0, 0, 1, 2], "item": [1, 1, 2, 2, 1, 3], "rating": [1, 2, 3, 4, 5, 5]})
    assert "'0' seems" in refusal(table)
    assert len(rows(table.with_columns(pl.col("item") - 1))) == 4


def test_review_may_come_before_a_name(saved):
    assert rows(saved(SITE.rename({"user": "review.userName", "rating": "reviews_stars"}))) == SITE.rows()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([f"978000000{n % 40:04}" for n in ROW], [f"ann{n // 10}" for n in ROW]),
        ([f"item_{n % 40}" for n in ROW], ROW // 10),
        (ROW % 40, [f"{n // 10}@example.com" for n in ROW]),
        (ITEMS, [f"ann{n}" for n in ROW]),
        (ROW % 3, ROW),
    ],
    ids=["codes", "named items", "addresses", "few words", "very few numbers"],
)
def test_without_a_header_items_may_come_first(saved, first, second):
    table = SITE.with_columns(user=pl.Series(first), item=pl.Series(second)).cast({"user": str, "item": str})
    path = saved(table.with_columns(day=pl.Series(DAYS)), header=False)
    assert "--item-column 1 --user-column 2" in refusal(path)
    found = read_ratings(path, item_column=1, user_column=2).to_frame()
    assert found.select("item", "user", "rating").rows() == table.rows()
    assert found["time"].dt.date().to_list() == DAYS


@pytest.mark.parametrize("users", [USERS, ROW // 12, [f"u{n // 60}" for n in ROW]])
def test_without_a_header_users_come_first_where_nothing_says_otherwise(saved, users):
    table = SITE.with_columns(user=pl.Series(users), item=ROW % 60).cast({"user": str, "item": str})
    assert rows(saved(table, header=False)) == table.rows()


def test_the_first_lines_of_movielens(file):
    assert read_ratings(file("".join(f"{n // 60}::{n}::{stars}\n" for n, stars in enumerate(STARS)))).n_users == 2


def test_row_numbers_without_a_header_are_not_users(saved):
    path = saved(SITE.with_columns(item=ROW % 5 + 1).with_row_index(), header=False)
    assert "--user-column" in refusal(path) == refusal(path, time_column="none")
    assert "none" not in refusal(path)


@pytest.mark.parametrize(
    "column",
    [
        pl.Series("written", DAYS),
        pl.Series("wann", [f"{day:%d %b %Y}" for day in DAYS]),
        pl.Series("entry_ts", DAYS).dt.epoch("ms"),
    ],
    ids=lambda column: column.name,
)
def test_the_only_column_of_dates_is_the_time(file, column):
    table = SITE.with_columns(column, version=pl.lit("4.2.10"), phone=1_600_000_000 + ROW, birthday=date(1990, 1, 1))
    for source in (table, table.to_pandas(), file(table.write_csv()), file(table.write_ndjson(), "lines")):
        assert [row[3].date() for row in rows(source)] == DAYS


def test_dates_that_may_not_be_the_time_are_asked_about():
    table = SITE.with_columns(written=pl.Series(DAYS))
    assert "any of 'written', 'seen'" in refusal(table.with_columns(seen="written"))
    launched = table.with_columns(pl.first("written").over("item"))
    assert "never differs" in refusal(launched)
    assert read_ratings(launched, time_column="none").times is None


@pytest.mark.parametrize("counts", [np.geomspace(1, 9000, N), np.random.default_rng(0).geometric(0.2, N)])
def test_counts_are_no_ratings(counts):
    table = SITE.with_columns(rating=counts.round())
    assert "a count" in refusal(table)
    assert "--missing" not in refusal(table)
    assert len(rows(table, scale=(0, 9000))) == N


@pytest.mark.parametrize("cell", ["2024-05-03", "03-May", "45415", "20240503"])
def test_a_date_is_not_offered_as_not_rated(file, cell):
    message = refusal(file(f"{CSV}sam,p1,{cell}\n"))
    assert f"line 6: {'the rating ' * ('-' in cell)}'{cell}'" in message
    assert "--missing" not in message


def test_the_columns_are_named_in_one_line(file, caplog, tmp_path):
    path = file(CSV.replace("user,item,rating", "Customer,SKU,Stars"))
    done = main_here("train", path, "-o", tmp_path / "model", "--model", "baseline")
    assert f"{path}: user = Customer, item = SKU, rating = Stars." in done.stderr.splitlines()
    with caplog.at_level(logging.INFO, "steadyrec"):
        rows(file("mia,p1,5,1700000000\n"))
    assert caplog.messages == [f"{path}: user = column 1, item = column 2, rating = column 3, time = column 4."]


def with_guests(*ids):
    guests = [SITE.head(40).with_columns(user=pl.lit(each)) for each in ids]
    return pl.concat([SITE, SITE.head(2), *guests])


@pytest.mark.parametrize("ids", [["0"], ["A Shopper"], ["Gast", "Kunde"]])
def test_an_id_that_many_people_share_is_asked_about(saved, caplog, ids):
    path = saved(with_guests(*ids))
    assert f"'{ids[0]}' seems to stand for many people" in refusal(path)
    assert sorted(rows(path, anonymous=ids)) == sorted(SITE.rows())
    assert f"{40 * len(ids)} rows of anonymous users" in caplog.text
    assert len(rows(path, anonymous="none")) == N + 13 * len(ids)


def test_a_shared_id_in_a_table_of_numbers():
    table = with_guests("ann-1").with_columns(pl.col("user").str.slice(3).cast(pl.Float64))
    assert "'-1' seems" in refusal(table)
    assert len(rows(table, anonymous=-1)) == N


@pytest.mark.parametrize("word", ["[deleted]", "Anonymous", "nan", "None"])
def test_a_word_for_nobody_needs_no_repeats(word):
    assert f"'{word}' seems" in refusal(pl.concat([SITE, SITE.head(13).with_columns(user=pl.lit(word))]))
    assert len(rows(SITE.with_columns(pl.col("user").replace("ann3", word)))) == N


@pytest.mark.parametrize("null", ["NULL", "\\N"])
def test_a_dumps_nulls_are_no_ids(saved, caplog, null):
    assert sorted(rows(saved(with_guests(null)))) == sorted(SITE.rows())
    assert "40 rows without a user" in caplog.text
    many = saved(with_guests(null, null))
    assert "--anonymous" in refusal(many)
    assert sorted(rows(many, anonymous=null)) == sorted(SITE.rows())


def test_people_who_rate_again_are_no_shared_id():
    days = (datetime(2024, 1, day, tzinfo=UTC) for day in (1, 2, 3))
    again = [SITE.with_columns(rating=np.roll(STARS, at), time=day) for at, day in enumerate(days)]
    assert [row[:3] for row in rows(pl.concat(again))] == again[-1].drop("time").rows()
    assert len(rows(pl.concat([SITE, *(each.drop("time").head(1) for each in again)]))) == N


@pytest.mark.parametrize(("low", "high"), [(0, 5), (0, 10), (-1, 5), (1, 100)])
@pytest.mark.parametrize("header", [True, False])
def test_with_a_stated_scale_fakes_at_the_lowest_mark_cannot_stop_the_read(saved, low, high, header):
    fakes = pl.DataFrame({"user": [f"fake{n}" for n in range(2000)], "item": "lamp-1", "rating": low})
    site = pl.concat([SITE.with_columns(rating=high - STARS % 4), fakes, fakes, fakes], how="vertical_relaxed")
    assert len(rows(saved(site.rename({"user": "username"}), header), scale=(low, high))) == N + 2000
