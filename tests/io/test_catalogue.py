import io
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.io import read_data, read_items

ITEMS = pl.DataFrame(
    {
        "item": ["a", "b", "007"],
        "title": ["Kettle", None, "Toy, red"],
        "tags": [["home", "hot water"], None, ["toys"]],
        "price": [19.5, None, 3.0],
        "in_stock": [True, False, None],
        "brand_id": [4, 4, 9],
        "vector": pl.Series([[0.5, -1.0], [0.25, 2.0], None], dtype=pl.List(pl.Float32)),
    }
)


def test_every_source_gives_the_same_catalogue(tmp_path):
    ITEMS.write_parquet(tmp_path / "items.parquet")
    ITEMS.write_ndjson(tmp_path / "items.jsonl")
    ITEMS.write_json(tmp_path / "items.json")
    ITEMS.to_pandas().to_csv(tmp_path / "numpy.csv")  # with row numbers, and lists as NumPy prints them
    pd.DataFrame(ITEMS.to_dicts()).to_csv(tmp_path / "python.csv", index=False)
    for source in [ITEMS, ITEMS.to_pandas(), ITEMS.to_dicts(), *tmp_path.iterdir()]:
        assert read_items(source).to_dicts() == ITEMS.to_dicts(), source


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (
            "1::Up (2009)::Family|Comedy\n2::Heat::Crime\n",
            {"title": "Up (2009)", "column 3": "Family|Comedy"},
        ),
        ("item,tags\n1,a b\n2,c\n", {"tags": "a b"}),
        ("Our stock\n\nid;artist_id;price\n1;007;2,50\n2;8;3,00\n", {"artist_id": "007", "price": 2.5}),
        ("1,0.5,0.1\n2,0.3,0.2\n", {"column 2": 0.5, "column 3": 0.1}),
        ("item,embedding\n1,0.5 1 2 -1\n2,1 1 1 1\n", {"embedding": [0.5, 1, 2, -1]}),
        ('item,tags\n1,"{red,""dark blue""}"\n2,{}\n', {"tags": ["red", "dark blue"]}),
        ("item,tag,brand\n1,red,x\n1,big,x\n1,red,x\n2,big,y\n", {"tag": ["red", "big"], "brand": "x"}),
        ("item,brand\n1,old\n2,y\n3,y\n1,new\n4,y\n", {"brand": "new"}),
        ("item\n1\n2\n", {}),
        ('item,price\n1,"$1,299.50"\n2,#DIV/0!\n3,$4\n', {"price": 1299.5}),
        ("item;price\n1;1.299,50 €\n2;4 €\n", {"price": 1299.5}),
        ("item,size\n1,38\n2,XL\n", {"size": "38"}),
        ("item,added\n1,2024-01-31\n2,2023-05-06T10:00:00Z\n3,\n", {"added": date(2024, 1, 31)}),
        ("item,code\n1,2024-01-31\n2,2024-55-66\n", {"code": "2024-01-31"}),
        ("sku,description,price\n1,Blue mug,4\n", {"title": "Blue mug", "price": 4}),
    ],
)
def test_text_files(text, first):
    assert read_items(io.StringIO(text)).filter(item="1").to_dicts() == [{"item": "1"} | first]


def test_a_cell_that_turns_numbers_into_text_is_named(caplog):
    rows = "".join(f"{n},{n}.5,00{n},size {n}\n" for n in range(20))
    assert read_items(io.StringIO(f"item,price,code,size\n{rows}20,ask us,020,7\n"))["price"].dtype == pl.String
    assert caplog.messages[-1:] == ["the file: read 'price' as text, since 'ask us' is no number."]


def test_comments_are_not_items():
    text = "```\nitem,tags\n#1,a\n# more to come\n2,b\n```\n"
    assert read_items(io.StringIO(text))["item"].to_list() == ["#1", "2"]


def test_items_may_be_known_by_their_names():
    table = read_items(io.StringIO("title,genre\nHeat,crime\nUp,family\n"))
    assert table.rows() == [("Heat", "Heat", "crime"), ("Up", "Up", "family")]


def test_new_items_take_the_last_positions():
    data = read_data([("u", "b"), ("u", "z")], events=True, items=ITEMS)
    assert data.item_ids.labels.to_list() == ["b", "z", "a", "007"]
    assert data.item_attributes["brand_id"].to_list() == [4, None, 4, 9]
    assert read_data(data, time_column="none").item_attributes.equals(data.item_attributes)


@pytest.mark.parametrize(
    ("items", "message"),
    [(ITEMS, "none of the data's items"), (np.full((3, 4), 0.5), "a column `item`"), ([{"colour": 1}], "item column")],
)
def test_refusals(items, message):
    with pytest.raises(sr.DataError, match=message):
        read_data([("u", "z")], events=True, items=items)
