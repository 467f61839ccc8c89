import subprocess
import sys

from tests.using.site import NAMES, fitted

# In a fresh process, since others may have run any kernel already.
PROGRAM = """
import sys
from numba.core.dispatcher import Dispatcher
import steadyrec as sr
from steadyrec.serve.swapping import warm

def ready():
    modules = [module for name, module in sys.modules.items() if name.startswith("steadyrec.")]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
    return {(kernel.__name__, signature) for kernel in kernels for signature in kernel.signatures}

for path in sys.argv[1:]:
    warm(model := sr.load(path))
    before, profile = ready(), {str(item): 4.0 for item in range(1, 60)}
    for user, ratings in [(7, {}), (7, profile), (None, profile), (None, {"3": 2.0}), ("nobody", {})]:
        for n in (1, 10, 100):
            model.recommend_for(ratings, n, user=user, exclude=["1"])
            model.recommend_for(ratings, n, user=user, only=["9", "new"])
        model.explain_for(ratings, 70, user=user)
    model.predictions([7], [9]), model.predictions([7, 8, "nobody"], [9, "new", 9])
    model.similar(9), model.similar("new")
    print(len(before), sorted(name for name, _ in ready() - before))
"""


def test_no_request_needs_a_kernel_that_warming_left_out(tmp_path):
    for name in NAMES:
        fitted(name).save(tmp_path / name)
    done = subprocess.run([sys.executable, "-c", PROGRAM, *NAMES], cwd=tmp_path, capture_output=True, text=True)
    lines = [line.split(maxsplit=1) for line in done.stdout.splitlines()]
    assert [late for _, late in lines] == ["[]"] * len(NAMES), done.stderr
    assert all(int(count) > 0 for count, _ in lines)
