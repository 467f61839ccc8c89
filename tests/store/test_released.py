import json

import pytest

import steadyrec as sr
from steadyrec.registry import MODELS
from tests.store.released import HERE, PRESENT, SUFFIX, answers


def test_every_model_has_a_file_of_the_present_format():
    have = {path.stem for path in PRESENT.glob(f"*{SUFFIX}")}
    assert set(MODELS.names()) <= have, "run: python -m tests.store.released"


@pytest.mark.parametrize("path", sorted(HERE.glob(f"format-*/*{SUFFIX}")), ids=lambda path: str(path.relative_to(HERE)))
def test_a_released_file_opens_and_answers_what_it_did(path):
    model, recorded = sr.load(path), json.loads(path.with_suffix(".json").read_text())
    # Processors round float32 sums differently.
    assert answers(model) == {kind: pytest.approx(values, abs=1e-3) for kind, values in recorded.items()}
    assert len(model.recommend(model.users[0], 3)) == 3
