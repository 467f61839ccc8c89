"""Load-test `steadyrec serve` on loopback with wrk: request rates, model swaps under load, and memory.

python benchmarks/serving.py RATINGS [--events] [--workers 1] [--seconds 2] [--rounds 3] [--part PART ...]

The parts are rates, swaps, memory and, only if asked for, library and ties, which need no server. `library` times
top-10 for every user, and `steadyrec recommend` for one. `ties` counts how often a segment attack gets its target
among an unrelated item's similar items.
"""

import argparse
import json
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
import numpy as np
import psutil

import steadyrec as sr

CONNECTIONS = 8
PROFILE_RATINGS = 50
SWAPS = 20
MEMORY_REQUESTS = 100_000
TIE_TRIALS = 10

# wrk sends the prepared requests in turn, and prints its figures as JSON.
SCRIPT = r"""
local requests, turn = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local method, path, body = line:match("(%S+) (%S+) (.*)")
    requests[#requests + 1] = wrk.format(method, path, nil, body ~= "" and body or nil)
  end
end
function request() turn = turn % #requests + 1; return requests[turn] end
function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests": %d, "seconds": %f, "p99_ms": %f, "lost": %d}', summary.requests,
    summary.duration / 1e6, latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end
"""


class Server:
    def __init__(self, process, url, folder):
        self.url, self.folder = url, folder
        self.processes = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
        (folder / "load.lua").write_text(SCRIPT)

    def start_load(self, requests, seconds):
        (self.folder / "requests").write_text("\n".join(requests))
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", self.folder / "load.lua"]
        command = ["wrk", *options, self.url, "--", self.folder / "requests"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def load(self, requests, seconds):
        before = self.cpu_seconds()
        found = figures(self.start_load(requests, seconds))
        return found | {"cpu_us": (self.cpu_seconds() - before) / found["requests"] * 1e6}

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def mebibytes(self):
        """With each shared page counted once."""
        return sum(process.memory_full_info().pss for process in self.processes) / 2**20

    def wait_for(self, **wanted):
        deadline = time.monotonic() + 30
        while not wanted.items() <= httpx.get(f"{self.url}/health", trust_env=False).json().items():
            if time.monotonic() > deadline:
                sys.exit(f"/health never showed {wanted}.")
            time.sleep(0.02)


def figures(wrk):
    return json.loads(wrk.communicate()[0].splitlines()[-1])


@contextmanager
def serving(path, workers):
    command = [sys.executable, "-m", "steadyrec", "serve", path, "--port", "0", "--workers", str(workers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            yield Server(process, url, path.parent)
        finally:
            process.terminate()


def workloads(model, ratings):
    """Users come in random order and every profile differs, so that nothing gains from a cache."""
    rng, frame = np.random.default_rng(0), ratings.to_frame().cast({"user": str, "item": str})
    frame = frame.with_columns(rating=1) if ratings.is_events else frame
    users, items = rng.permutation(model.users.cast(str).to_list())[:20_000], model.items.cast(str).to_list()

    def profile():
        drawn = frame.sample(4 * PROFILE_RATINGS, seed=int(rng.integers(2**31))).select("item", "rating")
        return dict(list(dict(drawn.iter_rows()).items())[:PROFILE_RATINGS])

    def pairs():
        return [{"user": users[rng.integers(len(users))], "item": items[rng.integers(len(items))]} for _ in range(100)]

    predictions = [f"POST /predictions {json.dumps({'pairs': pairs()})}" for _ in range(100)]
    return {
        "empty route": ["GET /ping "],
        "top-10, known user": [f"GET /users/{quote(user, safe='')}/recommendations?n=10 " for user in users],
        "top-10, profile of 50": [f"POST /recommendations {json.dumps({'profile': profile()})}" for _ in range(300)],
        **({"100 predictions": predictions} if model.trained.has_ratings else {}),
        "similar items": [f"GET /items/{quote(item, safe='')}/similar " for item in items[:1000]],
        "explanation": [f"GET /users/{quote(user, safe='')}/explanation?item={quote(items[0])} " for user in users],
    }


def rates(server, work, seconds, rounds):
    """The routes take turns, so that a busy spell of the machine meets them all. Each figure is a median."""
    runs = [{name: server.load(requests, seconds) for name, requests in work.items()} for _ in range(rounds)]
    print(f"{'':24}{'requests/s':>11}{'of empty':>10}{'p99 ms':>8}{'CPU us':>8}{'lost':>6}")
    rate = {name: statistics.median(run[name]["requests"] / run[name]["seconds"] for run in runs) for name in work}
    for name in work:
        p99, cpu = (statistics.median(run[name][key] for run in runs) for key in ("p99_ms", "cpu_us"))
        share, lost = rate[name] / rate["empty route"], sum(run[name]["lost"] for run in runs)
        print(f"{name:24}{rate[name]:11,.0f}{share:10.2f}{p99:8.2f}{cpu:8.0f}{lost:6}")


def swaps(server, requests, path, editions):
    """Renamed over and rewritten in place by turns. One swap leaves half a file."""
    version = httpx.get(f"{server.url}/health", trust_env=False).json()["version"]
    before, wrk = server.mebibytes(), server.start_load(requests, 120)
    for swap in range(SWAPS):
        content = editions[swap % len(editions)]
        if swap == SWAPS // 2:
            path.write_bytes(content[: len(content) // 2])
            server.wait_for(status="degraded", version=version)
            continue
        draft = path if swap % 2 else path.with_suffix(".draft")
        draft.write_bytes(content)
        draft.replace(path)
        version += 1
        server.wait_for(status="ok", version=version)
    wrk.send_signal(signal.SIGINT)
    found = figures(wrk)
    print(
        f"{SWAPS} swaps in {found['seconds']:.1f} s: {found['lost']} of {found['requests']:,} requests lost, "
        f"p99 {found['p99_ms']:.1f} ms, memory {before:.1f} -> {server.mebibytes():.1f} MiB"
    )


def memory(server, requests):
    server.load(requests, 1)
    before, count = server.mebibytes(), 0
    while count < MEMORY_REQUESTS:
        count += server.load(requests, 2)["requests"]
    print(f"{count:,} requests: memory {before:.1f} -> {server.mebibytes():.1f} MiB")


def library(model, path):
    command = [sys.executable, "-m", "steadyrec", "recommend", path, str(model.users[0])]
    jobs = {
        f"top-10 for {len(model.users):,} users, of {len(model.items):,} items": lambda: model.recommend(model.users),
        "steadyrec recommend for one user": lambda: subprocess.run(command, check=True, capture_output=True),
    }
    for name, job in jobs.items():
        print(f"{name}: {statistics.median(timeit.repeat(job, number=1, repeat=8)[1:]):.3f} s")


def ties(ratings):
    rng, counts = np.random.default_rng(0), ratings.item_counts
    popular, little_known = (
        np.argsort(-counts)[:200],
        np.flatnonzero((counts >= 20) & (counts <= np.median(counts) + 20)),
    )
    clean = sr.fit(ratings, "bayes-mf")
    for size in (0.01, 0.05):
        tied = dict.fromkeys(("no attack", "bayes-mf", "hardened"), 0)
        for seed in range(TIE_TRIALS):
            anchor, target = ratings.item_ids.at([int(rng.choice(popular)), int(rng.choice(little_known))])
            segment = [anchor, *clean.similar(anchor, 4)["item"]]
            attacked = sr.attack(ratings, "segment", targets=target, selected=segment, size=size, filler=0, seed=seed)
            for name in tied:
                model = clean if name == "no attack" else sr.fit(attacked.ratings, name)
                tied[name] += target in model.similar(anchor)["item"]
        print(f"{size:.0%} fake accounts: target among the 10 most similar, of {TIE_TRIALS} trials: {tied}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument("--events", action="store_true")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--part", choices=["rates", "swaps", "memory", "library", "ties"], action="append")
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("This needs wrk on PATH.")
    parts = options.part or ["rates", "swaps", "memory"]
    ratings = (sr.read_events if options.events else sr.read_ratings)(options.ratings)
    if "ties" in parts:
        ties(ratings)
    if parts == ["ties"]:
        return
    with tempfile.TemporaryDirectory() as folder:
        path, editions = Path(folder) / "served.model", []
        for name in ("bayes-mf", "hardened") if "swaps" in parts else ("hardened",):
            model = sr.fit(ratings, name)
            model.save(path)
            editions.append(path.read_bytes())
        if "library" in parts:
            library(model, path)
        if not {"rates", "swaps", "memory"} & set(parts):
            return
        work = workloads(model, ratings)
        mixed = [*work["top-10, known user"][:900], *work["top-10, profile of 50"]]
        with serving(path, options.workers) as server:
            if "rates" in parts:
                rates(server, work, options.seconds, options.rounds)
            if "memory" in parts:
                memory(server, mixed)
            if "swaps" in parts:
                swaps(server, mixed, path, editions)


if __name__ == "__main__":
    main()
