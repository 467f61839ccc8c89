import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadyrec as sr
from steadyrec.arrays import Rows, starts_of
from steadyrec.data.synthetic import generate
from steadyrec.files import replacing
from steadyrec.kernels.threads import over_rows


@given(st.lists(st.integers(0, 90_000), max_size=30))
def test_runs_of_rows_cover_each_row_once(lengths):
    runs = over_rows(range, starts_of(np.array(lengths, np.int64)))
    assert [row for run in runs for row in run] == list(range(len(lengths)))


@given(st.lists(st.lists(st.integers(-9, 9), max_size=4), min_size=1, max_size=8), st.data())
def test_rows_take_and_sum_as_lists_do(lists, data):
    values = np.array([value for each in lists for value in each], np.float32)
    rows = Rows(starts_of(np.array([len(each) for each in lists])), np.zeros(len(values), np.int32), values)
    chosen = data.draw(st.lists(st.integers(0, len(lists) - 1)))
    assert rows.take(np.array(chosen, np.int64)).sums().tolist() == [sum(lists[row]) for row in chosen]


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "out").write_text("old")

    def write_half():
        with replacing(tmp_path / "out") as (draft,):
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(sr.OutputError, match="No space left"):
        write_half()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "old")]


def test_generated_ratings_have_a_long_tail_and_no_repeats():
    ratings = generate()
    assert not ratings.to_frame().select("user", "item").is_duplicated().any()
    assert np.sort(ratings.item_counts)[-ratings.n_items // 5 :].sum() > len(ratings) / 2
    assert ratings.grid.tolist() == [1, 2, 3, 4, 5]


def test_a_cached_kernel_notices_a_change_in_one_that_it_calls(tmp_path):
    head = "from steadyrec.kernels.compiling import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{head}from inner import one\n@kernel\ndef two(): return 2 * one()\nprint(two())"
    )
    results = []
    for value in ("1", "21"):
        (tmp_path / "inner.py").write_text(f"{head}@kernel\ndef one(): return {value}\n")
        command = [sys.executable, "-c", "import outer"]
        results.append(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout)
    assert results == ["2\n", "42\n"]
