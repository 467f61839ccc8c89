import json
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa

import steadyrec as sr
from steadyrec.io import inspect, limits, read_ratings
from tests.io.samples import column_file, refusal
from tests.support import main_here, two_camps

EXPORT = """Reviews
ip,user,item,rating,text,,text
007,mia,p1,1,replaced,x,

 ::1 ,mia,p1,5,"two
lines",x,b
# a comment
10.0.0.3,raj,p1,,no rating,x,c
,raj,p2,4,=1+1
"""
KEPT = {"ip": ["::1", None], "text": ["two\nlines", "=1+1"], "other_text": ["b", None]}
TABLE = pl.DataFrame({"user": ["mia", "raj", None], "item": "p1", "rating": [5, 4, 3], "ip": ["007", None, "x"]})


def attributes(source, **options):
    return read_ratings(source, **options).attributes.to_dict(as_series=False)


def test_further_columns_stay_with_the_rows_that_are_kept(file):
    assert attributes(file(EXPORT)) == KEPT
    assert attributes(file("ip,user,item,rating\n\n1,mia,p1,5\n\n,raj,p1,4\n\n")) == {"ip": ["1", None]}


def test_every_format_carries_them(file, tmp_path):
    TABLE.write_parquet(tmp_path / "parquet")
    TABLE.write_excel(tmp_path / "book.xlsx")
    texts = (TABLE.write_csv(), TABLE.write_json(), TABLE.write_ndjson(), "// odd\n" + TABLE.write_ndjson())
    files = [tmp_path / "parquet", tmp_path / "book.xlsx", *(file(text, str(at)) for at, text in enumerate(texts))]
    for source in (TABLE, TABLE.lazy(), TABLE.to_pandas(), TABLE.to_arrow(), TABLE.to_dicts(), *files):
        assert attributes(source) == {"ip": ["007", None]}


def test_parts_may_differ_in_them_and_folders_give_some(file, tmp_path):
    for day, text in enumerate(["ip,user,item,rating\n1,a,p,5\n", "user,item,rating\nb,p,4\n"]):
        (tmp_path / f"shop={day}").mkdir()
        file(text, f"shop={day}/part.csv")
    assert attributes(tmp_path) == {"ip": ["1", None], "shop": ["0", "1"]}
    assert attributes(tmp_path, keep_columns="shop") == {"shop": ["0", "1"]}


def test_a_tables_types_are_kept_where_csv_can_hold_them():
    joined = pa.array([1706691900] * 3, pa.timestamp("s", "+05:30"))
    table = TABLE.with_columns(helpful=2, tags=["a"], photo=b"x").to_arrow().append_column("joined", joined)
    moment = datetime(2024, 1, 31, 9, 5, tzinfo=UTC)
    assert attributes(table) == {"ip": ["007", None], "helpful": [2, 2], "joined": [moment] * 2}
    assert "Attributes  ip, helpful, joined\nIgnored     tags, photo" in repr(inspect(table))


def test_columns_are_chosen_by_name(file):
    path = file(EXPORT)
    assert attributes(path, keep_columns=["IP"]) == {"ip": KEPT["ip"]}
    assert attributes(path, keep_columns="none") == {}
    assert "cannot keep a column 'device'. Choose from 'ip', 'text'" in refusal(path, keep_columns="device")
    assert json.loads(main_here("inspect", path, "--keep-columns", "text", "--json").stdout)["attributes"] == ["text"]


def test_wide_text_is_left_out_with_a_warning_unless_asked_for(monkeypatch, caplog):
    monkeypatch.setattr(limits, "LARGEST_ATTRIBUTES", 1000)
    table = TABLE.select(pl.lit("word " * 100).alias("text"), pl.all())
    assert [*attributes(table)] == ["ip"]
    assert "left out the columns 'text'" in caplog.text
    assert [*attributes(table, keep_columns="all")] == ["text", "ip"]


def test_no_attribute_takes_a_role_when_the_ratings_are_read_again(file):
    path = file("who,user_id,item,rating,timestamp,created_at,trust,paid\nmia,7,p,5,1700000000,2020-01-01,0.5,no\n")
    found = read_ratings(path, user_column="who", trust_column="paid")
    assert found.attributes.columns == ["trust", "other_user_id", "other_created_at", "other_trust"]
    assert read_ratings(file(found.to_frame().write_csv(), "again.csv")).to_frame().equals(found.to_frame())
    assert [*attributes(path, user_column="who", time_column="none", trust_column="none")] == ["other_user_id", "paid"]


def test_ratings_that_are_read_again_keep_all_their_tables():
    site = read_ratings(TABLE).with_items(pl.DataFrame({"item": ["p1"], "price": [3]}))
    again = read_ratings(site.with_users(pl.DataFrame({"user": ["raj"], "age": [40]})), scale=(1, 5))
    tables = (again.attributes, again.user_attributes, again.item_attributes)
    assert [table.to_series().to_list() for table in tables] == [["007", None], [None, 40], [3]]


def test_an_attacked_copy_has_them_and_is_safe_in_a_spreadsheet(tmp_path):
    table = two_camps().to_frame().with_columns(device=pl.lit("=cmd", pl.Categorical))
    for seed in range(2):  # the second replaces the first
        sr.attack(table, targets=3, seed=seed).save(tmp_path / "copy.csv")
    assert {*attributes(tmp_path / "copy.csv")["device"]} == {"'=cmd"}


def test_trust(file):
    assert read_ratings(column_file(file, "trust", ["0.25", "", "1"])).trust.tolist() == [0.25, 1, 1]
    assert "line 3: the trust is empty" in refusal(column_file(file, "trust", ["yes", ""]))
    assert "line 3: the trust '2'" in refusal(column_file(file, "trust", ["1", "2"]))
    path = column_file(file, "verified", ["True", "False"])
    assert read_ratings(path).trust is None
    assert read_ratings(path, trust_column="verified").trust.tolist() == [1, 0]
