"""Each side reads its own model file."""

import json

from lodestar_harness.diff.run import Settings, run_diff
from lodestar_harness.diff.sides import SideName, Sides
from lodestar_harness.fixtures.suites import SMALL_MODELS
from lodestar_harness.models.finding import model_at


def test_each_side_reads_its_own_file(tmp_path):
    original = SMALL_MODELS / "bytelevel.json"
    document = json.loads(original.read_bytes()) | {"normalizer": {"type": "Lowercase"}}
    (lowering := tmp_path / "tokenizer.json").write_text(json.dumps(document))
    (text := tmp_path / "text.txt").write_text("plain\nCapital\n")
    sides = Sides(SideName("lodestar", model_at(original)), SideName("lodestar", model_at(lowering)), 60)
    [check] = run_diff(sides, Settings("model", [], cases=0, texts=[text])).checks()
    assert (check.compared, check.differing) == (2, 1)
    assert [finding.request["text"] for finding in check.findings] == ["C"]
