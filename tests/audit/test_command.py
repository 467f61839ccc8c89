"""`steadyrec audit` in real processes: its files, its gate, outside programs, and resuming."""

import io
import shlex
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.audit.program import split_command
from steadyrec.errors import OutputError
from tests.audit import models
from tests.audit.support import audit_here, fitting_here, one_worker
from tests.browser import fits, opened
from tests.support import ROOT, main_here, steadyrec

SMALL = ["--attack", "average", "--size", "10%", "--direction", "push", "--target", models.TARGET, "--budget", 3]
HOSTILE = '=cmd|"<script>alert(1)</script>",\''


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("audit") / "ratings.csv"
    models.site().to_frame().write_csv(path)
    return path


def test_the_report_and_its_settings_reproduce_the_audit(source, tmp_path):
    config = tmp_path / "audit.toml"
    config.write_text(
        'models = ["baseline+scan", { name = "item-knn", neighbors = 5 }, "tests.audit.models:Means"]\n'
        'attacks = [{ name = "copy", keep = 0.8 }, "average"]\nsizes = ["2%", 0.2]\ntargets = [7]\nseed = 1\n'
        'direction = "push"\n'
    )
    first = steadyrec("audit", source, "-o", tmp_path / "first", "--config", config, "--seed", 2, **one_worker())
    assert first.returncode == 0, first.stderr
    assert first.stderr.index("budget of") < first.stderr.index("will take about") < first.stderr.index("report.html")
    assert first.stdout == (tmp_path / "first" / "summary.csv").read_text()
    assert pl.read_csv(io.StringIO(first.stdout))["model"].n_unique() == 3
    assert "seed = 2" in (tmp_path / "first" / "settings.toml").read_text()

    audit_here(source, config=tmp_path / "first" / "settings.toml", output=tmp_path / "again")
    for path in (tmp_path / "first").iterdir():
        assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes(), path.name


def test_the_page_in_a_browser_keeps_ids_titles_and_reasons_as_text(tmp_path):
    table = models.site().to_frame().with_columns(item=HOSTILE + pl.col("item").cast(pl.String))
    titles = table.select("item", title=pl.lit("@<img src=x onerror=alert(2)>")).unique()
    chosen = [{"name": "baseline", "label": "<i>ours</i>"}, models.Raises]
    options = {"attacks": "average", "sizes": [0.05, 0.2], "targets": f"{HOSTILE}{models.TARGET}", "budget": 28}
    report = audit_here(table, chosen, **options, with_scan=True, fail_above=0.1, items=titles, output=tmp_path)
    with opened(tmp_path / "report.html") as page:
        assert page.locator("main h2").first.inner_text() == report.verdict.splitlines()[0]
        assert "Gate failed" in page.locator("#gate").inner_text()
        text = page.locator("main").inner_text()
        assert all(each in text for each in (HOSTILE, "<img src=x", "<b>out of cheese</b>", "<i>ours</i>+scan"))
        assert page.locator("main script, main img, main b, main i").count() == 0
        assert page.locator("svg").count() >= 4
        assert fits(page)
    cells = pl.read_csv(tmp_path / "costs.csv").select("item", "title")
    assert cells.select(pl.all().str.starts_with("'").all()).row(0) == (True, True)


@fitting_here()
@pytest.mark.parametrize(
    ("model", "gate", "status"),
    [("Means", 4, 0), ("Means", 0.1, 1), ("NanUnderAttack", 4, 1), ("Raises", None, 2)],
)
def test_exit_status(source, model, gate, status):
    gating = [] if gate is None else ["--fail-above", gate]
    ran = main_here("audit", source, "--model", f"tests.audit.models:{model}", *SMALL, *gating)
    assert ran.returncode == status
    assert "Traceback" not in ran.stderr


def test_a_program_gives_the_same_results_as_the_same_model_in_python():
    table = models.site().to_frame().with_columns(item=pl.format('0{}, "é"', "item"))
    command = shlex.join([sys.executable, str(ROOT / "examples" / "model_program.py")])
    report = audit_here(
        table, models.Means, model_command=command, attacks="average", sizes=0.1, targets='07, "é"', budget=8
    )
    ours, theirs = (report.results.filter(model=model) for model in ("Means", "model_program.py"))
    assert theirs["shift"].to_list() == pytest.approx(ours["shift"].to_list())
    assert theirs["hit_ratio"].to_list() == pytest.approx(ours["hit_ratio"].to_list(), abs=0.02)
    assert ours["shift"].abs().min() > 0.1


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo no licence >&2; exit 3", "status 3. no licence"),
        ("true", "no file of scores"),
        ('cp "$1" "$2"', "header user,item,score"),
        ('echo user,item,score > "$2"', "pairs unscored"),
        ('sed "1s/$/,score/; 2,\\$s/$/,many/" "$1" > "$2"', "NaN"),
        ('sed "1s/$/,score/; 2,\\$s/$/,3/" "$1" > "$2"; sed -n "2s/$/,4/p" "$1" >> "$2"', "different scores"),
        ("exec sleep 20", "stopped after 1 s"),
    ],
)
def test_a_failing_program_is_explained(script, reason):
    report = audit_here(models.site(), model_command=shlex.join(["sh", "-c", script]), timeout=1)
    assert reason in report.models["failure"].item()


def test_a_command_keeps_its_windows_paths():
    command = r""""C:\Program Files\R\Rscript.exe" C:\Users\O'Neil\#1.R --data="\\nas\my share" D:\out\ {train}"""
    words = [
        r"C:\Program Files\R\Rscript.exe",
        r"C:\Users\O'Neil\#1.R",
        r"--data=\\nas\my share",
        "D:\\out\\",
        "{train}",
    ]
    assert split_command(command, windows=True) == words


@given(st.lists(st.text("a\\/: '#{}", max_size=8)))
def test_a_command_is_split_as_its_platform_quotes_it(words):
    assert split_command(shlex.join(words), windows=False) == words
    paths = [f"{word}.exe" for word in words]
    assert split_command(subprocess.list2cmdline(paths), windows=True) == paths


def test_an_interrupted_audit_resumes_but_never_with_other_data(source, tmp_path, monkeypatch):
    log, folder, scratch = tmp_path / "fits", tmp_path / "out", tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("FIT_LOG", str(log))
    options = one_worker(FIT_PAUSE="0.04", TMPDIR=str(scratch))
    arguments = ["--model", "tests.audit.models:Slow", "--attack", "average", "-o", folder]

    def run(path):
        log.write_text("")
        audit_here(path, "tests.audit.models:Slow", attacks="average", output=folder)
        fits_made = len(log.read_text().split())
        return pl.read_csv(folder / "models.csv")["fits"].item() - fits_made, (folder / "results.csv").read_text()

    log.touch()
    with subprocess.Popen([sys.executable, "-m", "steadyrec", "audit", source, *arguments], **options) as process:
        while len(log.read_text().split()) < 12 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
    assert [path.name for path in folder.iterdir()] == ["steadyrec-progress.jsonl"]
    assert not list(scratch.iterdir())
    journal = (folder / "steadyrec-progress.jsonl").read_bytes()

    reused, resumed = run(source)
    assert reused >= 6
    assert run(source) == (0, resumed)

    changed = pl.read_csv(source)
    changed[0, "rating"] = 1 if changed[0, "rating"] != 1 else 2
    changed.write_csv(tmp_path / "changed.csv")
    (folder / "steadyrec-progress.jsonl").write_bytes(journal)
    assert run(tmp_path / "changed.csv")[0] == 0


def test_files_of_others_are_not_replaced(source, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(OutputError, match="not from an earlier audit"):
        audit_here(source, output=tmp_path)
    with pytest.raises(OutputError, match="Cannot write"):
        audit_here(source, output=tmp_path / "results.csv")
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_the_example_attack_runs(source):
    command = [sys.executable, ROOT / "examples" / "new_attack.py", source]
    ran = subprocess.run(command, capture_output=True, text=True, **one_worker())
    assert ran.returncode == 0, ran.stderr
    assert "grump" in ran.stdout.rpartition("shape:")[2]
