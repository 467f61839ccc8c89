"""Any program as a model: a training file in, a file of scores out."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from steadyrec.arrays import Flags
from steadyrec.audit.external import ExternalModel, Scores
from steadyrec.errors import SettingsError, TrainingError
from steadyrec.parallel.fingerprints import fingerprint

_FILES = ("train", "pairs", "scores")
_COMPLAINT_LENGTH = 300


@dataclass(frozen=True)
class Program(ExternalModel):
    arguments: tuple[str, ...]
    ranking_only: bool
    timeout: float
    version: str
    """A digest of the files that the command names, so that results of an earlier version are not resumed."""

    def scores(self, training: pl.DataFrame, pairs: pl.DataFrame, rated: Flags, seed: int) -> Scores:
        with tempfile.TemporaryDirectory(prefix="steadyrec-") as folder:
            paths = {name: Path(folder, f"{name}.csv") for name in _FILES}
            training.with_columns(pl.col(pl.Datetime).dt.epoch("s")).write_csv(paths["train"])
            pairs.write_csv(paths["pairs"])
            self._run({**paths, "seed": seed})
            asked = pl.read_csv(paths["pairs"], infer_schema=False)
            return Scores(_read_scores(paths["scores"], asked).to_numpy(), self.ranking_only)

    def _run(self, values: dict[str, object]) -> None:
        # Windows itself would find only an .exe, and look beside this process before it looks on the path.
        arguments = [shutil.which(self.arguments[0]) or self.arguments[0], *self.arguments[1:]]
        for name, value in values.items():
            arguments = [argument.replace(f"{{{name}}}", str(value)) for argument in arguments]
        try:
            ended = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=self.timeout)
        except subprocess.TimeoutExpired:
            raise TrainingError(f"The program was stopped after {self.timeout:g} s.") from None
        if ended.returncode:
            complaint = ended.stderr.decode(errors="replace").strip()[-_COMPLAINT_LENGTH:]
            raise TrainingError(f"The program ended with status {ended.returncode}. {complaint}".strip())


def parse_command(command: str) -> tuple[str, ...]:
    """The words of a command, which no shell will see. Without placeholders, the three files come last."""
    try:
        arguments = split_command(command, windows=sys.platform == "win32")
    except ValueError as error:
        raise SettingsError(f"Cannot read the model command: {error}.") from None
    if not arguments or not shutil.which(arguments[0]):
        raise SettingsError(f"The model command names no program that can be run: {' '.join(arguments[:1])!r}.")
    missing = [f"{{{name}}}" for name in _FILES if f"{{{name}}}" not in command]
    if 0 < len(missing) < len(_FILES):
        raise SettingsError(f"The model command lacks {' and '.join(missing)}.")
    return (*arguments, *missing)


def split_command(command: str, windows: bool) -> list[str]:
    """As a POSIX shell would. On Windows, backslashes and apostrophes belong to paths, and only double quotes group."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if windows:
        words.escape, words.quotes = "", '"'
    return list(words)


def command_version(arguments: tuple[str, ...]) -> str:
    # Not Path.is_file, which raises for a word too long to be a name, such as a script given in full.
    named = filter(None, (word if os.path.isfile(word) else shutil.which(word) for word in arguments))  # noqa: PTH113
    return fingerprint([(path, Path(path).stat().st_size, Path(path).stat().st_mtime_ns) for path in named])


def _read_scores(path: Path, asked: pl.DataFrame) -> pl.Series:
    if not path.is_file():
        raise TrainingError("The program wrote no file of scores.")
    try:
        given = pl.read_csv(path, infer_schema=False).select("user", "item", "score")
    except pl.exceptions.PolarsError:
        raise TrainingError("The program's scores must be CSV with the header user,item,score.") from None
    given = given.unique(maintain_order=True).with_columns(given=True)
    if len(twice := given.filter(pl.struct("user", "item").is_duplicated())):
        user, item = twice.row(0)[:2]
        raise TrainingError(f"The program gave user {user!r} and item {item!r} different scores.")
    matched = asked.join(given, on=["user", "item"], how="left", maintain_order="left")
    if missing := matched["given"].null_count():
        user, item = matched.filter(pl.col("given").is_null()).row(0)[:2]
        raise TrainingError(f"The program left {missing:,} pairs unscored, such as user {user!r} and item {item!r}.")
    return matched["score"].str.strip_chars().cast(pl.Float64, strict=False)
