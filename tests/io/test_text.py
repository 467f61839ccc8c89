import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steadyrec.errors import SteadyrecError
from steadyrec.io import inspect, read_ratings
from tests.io.samples import CSV, ROWS, refusal, rows

BODY = CSV.partition("\n")[2]

SAME = {
    "no header": BODY,
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "double colons": BODY.replace(",", "::"),
    "double colons with a header": CSV.replace(",", "::"),
    "spaces": BODY.replace(",", " "),
    "spaces and decimal commas": CSV.replace(",", " ").replace(".", ",").replace("4", "4,0"),
    "a short row without a header": BODY + "sam,p1\n",
    "lined up": "".join(f"  {line}  \n" for line in CSV.replace(",", "    ").splitlines()),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "the same without a header": BODY.replace(",", ";").replace(".", ","),
    "a quoted decimal comma": CSV.replace("2.5", '"2,5"'),
    "CR LF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "CR CR LF": CSV.replace("\n", "\r\r\n"),
    "no last line end": CSV.strip(),
    "byte-order mark": "\ufeff" + CSV,
    "byte-order mark before data": "\ufeff" + BODY,
    "blank lines": "\n\n" + CSV.replace("\n", "\n\n  \n,,\n"),
    "blank lines before data": "\n\n" + BODY,
    "titles": 'Ratings, March, all shops, "final, v2\nBy: me\n\n' + CSV,
    "a title above semicolons": "Export, March, all, of, it\n" + CSV.replace(",", ";"),
    "a title above data": "Ratings export\n\n" + BODY,
    "group names above the header": "Who,What,\n" + CSV,
    "comments": "# made by hand, with care, today\n" + CSV + "# more, to, come\n",
    "comments above data": "# one, two, three\n" + BODY,
    "a commented header": "# item user rating\np1 mia 5\np2 mia 2.5\np1 raj 4\np3 raj 1\n",
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "padding": CSV.replace(",", " , ").replace("mia", "\xa0mia"),
    "padded quotes": CSV.replace("p1", ' "p1" '),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CSV.splitlines()),
    "trailing separators": CSV.replace("\n", ",\n"),
    "trailing separators in the rows": "user,item,rating\n" + BODY.replace("\n", ",\n"),
    "trailing separators without a header": BODY.replace("\n", ",\n"),
    "an empty first column": "".join(f",{line}\n" for line in BODY.splitlines()),
    "a pandas index": ",user,item,rating\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BODY.split())),
    "made-up names": "V1,V2,V3\n" + BODY,
    "two files in one": CSV.replace("raj,p1", "\ufeffuser,item,rating\nraj,p1"),
    "totals": CSV + "Total,4,12.5\n\nAverage,,3.1\n",
    "totals under an ignored column": "n," + CSV.replace("\n", "\n7,").removesuffix("7,") + "Total,2,3,12.5\n",
    "Markdown": "|user|item|rating|\n|---|---|---:|\n"
    + "".join(f"|{row.replace(',', '|')}|\n" for row in BODY.split()),
    "psql": CSV.replace(",", " | ").replace("\n", "\n-----+------+-------\n", 1) + "(4 rows)\n",
    "a code fence": f"```csv\n{CSV}```\n",
    "short rows": CSV.replace("rating", "rating,comment").replace("p1,4", "p1,4,fine"),
    "stray quotes": 'user,item,rating,x\nmia,p1,5,12" disc\nmia,p2,2.5,"open\nraj,p1,4,"a" b\nraj,p3,1,7" disc\n',
    "backslashes": 'x,user,item,rating\n"\\"a\\", b",mia,p1,5\n,mia,p2,2.5\n"c:\\",raj,p1,4\n,raj,p3,1\n',
    "other separators in a column": CSV.replace("\n", ",a;b;c;d;e;f\n").replace("a;b;c;d;e;f", "tags", 1),
    "commas in a column between tabs": CSV.replace(",", "\t")
    .replace("\n", "\ta, b, c, d, e\n")
    .replace("a, b, c, d, e", "x", 1),
    "quotes that would swallow rows": 'user|item|rating|x\nmia|p1|5|"so\nmia|p2|2.5|\nraj|p1|4|12"\nraj|p3|1|\n',
    "no rating in the first row": "sam,p1,NA\n" + BODY,
    "names in words": "Customer ID,Product-ID,Rating (1-5)\n" + BODY,
    "names with types": "user_id:token,item_id:token,rating:float\n" + BODY,
    "German names": "Benutzer,Artikel,Bewertung\n" + BODY,
    "units": CSV.replace("5\n", "5 stars\n").replace("4\n", "\uff14\n").replace(",1\n", ",★☆☆☆☆\n"),
    "out of five": "user,item,rating\n" + BODY.replace("\n", "/5\n"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_reads_as_the_clean_file(file, content):
    assert rows(file(content)) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(file, encoding):
    path = file(CSV.replace("mia", "Inès Muñoz").replace("raj", "Søren"), encoding=encoding)
    assert [row[0] for row in rows(path)] == ["Inès Muñoz"] * 2 + ["Søren"] * 2


@pytest.mark.parametrize("name", ["naïveXyZ", "€XyZ", "™0"])
def test_utf_8_that_could_pass_for_cp1252(file, name):
    assert rows(file(f"user,item,rating\n{name},7,1\n")) == [(name, "7", 1)]


def test_an_accent_far_down_a_windows_file(file):
    content = "user,item,rating\n" + "".join(f"u{n},p,3\n" for n in range(50_000)) + "Inès,p,4\n"
    assert rows(file(content, encoding="cp1252"))[-1] == ("Inès", "p", 4)


@pytest.mark.parametrize(("name", "encoding"), [("Ольга Петрова", "cp1251"), ("Ελένη Παππά", "cp1253")])
def test_other_encodings_are_asked_for(file, caplog, name, encoding):
    path = file(CSV.replace("mia", name), encoding=encoding)
    assert [row[1:] for row in rows(path)] == [row[1:] for row in ROWS]
    assert "read as cp1252. If letters come out wrong, give its encoding" in caplog.text
    assert rows(path, encoding=encoding)[0][0] == name
    assert "line 2" in refusal(path, encoding="utf-8")


@pytest.mark.parametrize("text", [CSV + "é,p1,4\né", '{"user":"é","item":1,"rating":4}\n{"user":"é'])
def test_a_file_cut_inside_a_letter_is_refused(file, text):
    assert "cut short" in refusal(file(text.encode()[:-1]))


@pytest.mark.parametrize("separator", ["\x01", "\x1f"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_control_character_as_the_separator(file, separator, encoding):
    assert rows(file(CSV.replace(",", separator), encoding=encoding), separator=separator) == ROWS


def test_a_given_separator(file):
    assert rows(file(CSV.replace(",", "~~")), separator="~~") == ROWS
    assert "--separator" in refusal(file(CSV.replace(",", "~~")))


def test_double_colons_inside_ids_do_not_split_them(file):
    assert rows(file("user,item,rating\nshop::mia,p1,5\nshop::raj,p1,4\n"))[0] == ("shop::mia", "p1", 5)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_numbers_count_titles_blanks_and_lines_inside_cells(file, end):
    content = '\n"Two\nlines"\n\nuser,item,rating,text\nmia,p1,5,"a\nb\nc"\n\nraj,p1,4,12" disc\nraj,p2,good,"d\ne"\n'
    assert "line 11: the rating 'good'" in refusal(file(content.replace("\n", end)))


@pytest.mark.parametrize("ids", ["u{},p1", "{},1"])
@pytest.mark.parametrize("before", [1, 500])
def test_a_row_with_too_many_cells_is_refused(file, ids, before):
    content = "user,item,rating\n" + "".join(f"{ids.format(n)},4\n" for n in range(before)) + ids.format(999) + ",3,5\n"
    assert f"line {before + 2}: the row has more than the table's 3 columns" in refusal(file(content))


@pytest.mark.parametrize("late", ["007", " 07", "+7", '"07"', "7.5", "7e0", "-0", "99999999999", "x"])
@pytest.mark.parametrize("separator", [",", ";", "::"])
def test_an_odd_id_below_many_plain_numbers_stays_text(file, late, separator):
    content = "".join(f"1,{n},4\n" for n in range(500)) + f"1,{late},2\n"
    found = read_ratings(file(content.replace(",", separator)))
    assert found.n_items == 501
    assert found.to_frame().row(-1) == ("1", late.strip('" '), 2)
    assert found.item_ids.labels.is_sorted()


def test_options_name_or_number_the_columns(file):
    path = file("Survey\nwie,wat,cijfer\n" + BODY)
    message = refusal(path)
    assert all(part in message for part in ("line 2", "'wie', 'wat', 'cijfer'", "--user-column"))
    assert rows(path, user_column="WIE", item_column="wat", rating_column="cijfer") == ROWS
    assert rows(path, user_column=1, item_column="2", rating_column=3) == ROWS
    assert rows(file(BODY), user_column=2, item_column=1)[0] == ("p1", "mia", 5)
    assert "no column 'who'" in refusal(file(CSV), user_column="who")
    assert "two roles" in refusal(file(CSV), user_column=1, item_column=1)


def test_a_bad_first_row_that_is_taken_for_a_header(file):
    assert "If this line is data with a bad value" in refusal(file("sam,p1,#DIV/0!\n" + BODY))


def test_the_best_name_wins_and_equal_ones_are_asked_about(file):
    path = file("name,title,user_name,user_id,asin,score,rating\nn,t,un,u,a,9,4\n")
    assert rows(path) == [("u", "a", 4)]
    assert "could be any of 'rating', 'Rating'" in refusal(file("user,item,rating,Rating\nmia,p1,4,5\n"))


@pytest.mark.parametrize(
    "header",
    [
        "username,book,rating,author",
        "username,book,rating,author_id",
        "email,title,rating,Author",
        "user,song_name,rating,artist",
        "user,movie_title,rating,content",
        "user,recipe_name,rating,course",
        "author,product_id,rating,title",
        "user,artist,rating,country",
    ],
)
def test_a_column_that_describes_the_item_is_not_taken_for_an_id(file, header):
    assert rows(file(f"{header}\nmia,p1,5,x\n")) == [("mia", "p1", 5)]


@pytest.mark.parametrize(
    ("header", "option"),
    [
        ("Name,Title,Rating,Author", "--user-column"),
        ("user,title,rating,artist", "--item-column"),
        ("user,item,user_rating,rating", "--rating-column"),
    ],
)
def test_where_it_may_describe_the_item_the_user_is_asked(file, header, option):
    assert option in refusal(file(f"{header}\nmia,p1,5,4\n"))


def test_numbers_for_names_are_asked_about(file):
    path = file("0,1,2\n7,8,5\n")
    assert "--header or --no-header" in refusal(path)
    assert rows(path, header=True) == [("7", "8", 5)]
    assert rows(path, header=False) == [("0", "1", 2), ("7", "8", 5)]


def test_ids_that_look_like_comments_or_totals_are_data(file):
    content = "#1,p1,5\ntotal,p1,4\n-,p1,3\nuser,item,2\ntotal,p2,1\n"
    assert [row[0] for row in rows(file(content), header=False)] == ["#1", "total", "-", "user", "total"]
    assert len(rows(file(content))) == 5


def test_a_last_user_called_sum_is_no_total(file):
    assert rows(file(CSV + "sum,p1,4\n")) == [*ROWS, ("sum", "p1", 4)]


def test_commas_in_ids_between_tabs_without_a_header(file):
    assert rows(file("a\tGood, Bad, Ugly, The\t4\nb\tUp\t3\nc\tI, Robot\t2\nd\tA, B, C, D, E\t1\n"))[1] == (
        "b",
        "Up",
        3,
    )


def test_thousands_separators_come_off_ids_only_if_all_have_them(file):
    assert [row[0] for row in rows(file("1\ta\t4\n2\ta\t3\n1,200\ta\t2\n35\ta\t1\n"))] == ["1", "2", "1200", "35"]
    assert [row[0] for row in rows(file("1200\ta\t4\n1,200\ta\t2\n35\ta\t1\n"))] == ["1200", "1,200", "35"]


def test_data_above_the_header_is_refused(file):
    assert "line 1: this looks like data" in refusal(file("".join(sorted(CSV.splitlines(keepends=True)))))


def test_lines_above_data_without_a_header_are_reported(file):
    assert [(each.rows, each.first) for each in inspect(file("\nsam,p1\n" + BODY)).left_out] == [(1, "line 2")]


def test_what_is_left_out_is_reported(file, caplog):
    path = file(CSV + "sam,p1,\nsam,p2,N/A\n,p1,3\n\n# end\nTotal,7,15.5\n")
    assert rows(path) == ROWS
    assert [message.removeprefix(f"{path}: left out ") for message in caplog.messages] == [
        "1 row with a comment (at line 10).",
        "1 row of totals (at line 11).",
        "2 rows without a rating (first at line 6).",
        "1 row without a user (at line 8).",
    ]
    assert sum(skipped.rows for skipped in inspect(path).left_out) == 5


def test_merged_cells_are_refused(file):
    message = refusal(file("user,item,rating\nmia,p1,5\n,p2,4\n,p3,3\nraj,p1,2\n,p2,1\n"))
    assert "line 3: there is no user id (3 rows like this)" in message


@pytest.mark.parametrize(
    "content", ["", "\n \n", "\ufeff", "user,item,rating", "user,item,rating\nmia,p1,\n", ",,\n,,\n"]
)
def test_no_ratings(file, content):
    assert "no ratings" in refusal(file(content))


_ids = st.one_of(
    st.text("0123456789", min_size=1, max_size=4),
    st.text('bcdé0123456789 ,;|"', max_size=8).map(lambda text: text.lstrip(' ,;|"') + "b" * (text[-1:] != "é")),
)


@settings(max_examples=120)
@given(
    ratings=st.dictionaries(
        st.tuples(_ids, _ids), st.tuples(st.integers(2, 10), st.integers(10**9, 2 * 10**9)), min_size=2, max_size=12
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    order=st.one_of(st.none(), st.permutations(range(4))),
    decimal=st.sampled_from(".,"),
    clock=st.sampled_from(["%s", "%s000", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d %b %Y %H:%M:%S"]),
    title=st.sampled_from(["", "Export\n\n"]),
)
def test_random_ratings_in_random_dialects_read_back(
    ratings, separator, quoting, end, encoding, order, decimal, clock, title
):
    expected = [(*pair, half / 2, datetime.fromtimestamp(at, UTC)) for pair, (half, at) in ratings.items()]
    table = [["User ID", "itemId", "STARS", "timestamp"]] if order else []
    for user, item, value, moment in expected:
        time = moment.strftime(clock.replace("%s", str(int(moment.timestamp()))))
        table.append([user, item, value if decimal == "." else str(value).replace(".", ","), time])
    text = io.StringIO(title.replace("\n", end), newline="")
    text.seek(0, io.SEEK_END)
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerows([row[at] for at in order or range(4)] for row in table)
    assert rows(io.BytesIO(text.getvalue().encode(encoding))) == expected


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 80), st.sampled_from([*',;"\n\r \0{[:#-e9é', "::", '""'])), max_size=6),
    st.booleans(),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(damage, numeric):
    text = "1,2,3,1700000000\n2,3,4,1700000001\n" if numeric else CSV
    for at, mark in damage:
        text = text[:at] + mark + text[at:]
    try:
        found = read_ratings(io.BytesIO(text.encode()))
    except SteadyrecError as error:
        assert "Cannot read" not in str(error)  # noqa: PT017
    else:
        assert 0 < len(found) <= text.count("\n") + text.count("\r") + 1
        assert found.users.min() >= 0 <= found.items.min()
