"""The half of live_models.py that also runs in an oracle's environment, where only the library is installed.

Sending every field of 24 MB of text between processes costs three times the tokenizing, so only sums travel.
"""

import gc
import json
import marshal
import runpy
import sys
import zlib
from array import array
from pathlib import Path
from typing import Any

WORKER = Path(__file__).resolve().parent.parent / "harness" / "lodestar_harness" / "adapters" / "worker.py"
# Later versions of marshal record which objects are shared, and equal values would differ.
_MARSHAL_VERSION = 2
# The sum of a request that is refused.
FAILED = 0


def checksums(library: str, model: dict[str, Any], requests: list[dict[str, Any]]) -> array:
    """A sum for each request: of all its fields and of its ids decoded, or of the fact that it failed."""
    driver = runpy.run_path(str(WORKER))["driver_named"](library)
    if refusal := driver.answer({**model, "op": "load"}):
        sys.exit(f"{library} cannot load {model['path']}: {refusal['message']}")
    sums = array("I")
    gc.disable()
    for request in requests:
        outcome = driver.answer(request)
        if outcome.get("failure") == "error":
            sums.append(FAILED)
            continue
        if "ids" in outcome:
            outcome |= driver.answer({"op": "decode", "ids": outcome["ids"], "skip_special_tokens": False})
        outcome.pop("message", None)
        sums.append(zlib.crc32(marshal.dumps(outcome, _MARSHAL_VERSION)))
    gc.enable()
    return sums


if __name__ == "__main__":
    print(checksums(sys.argv[1], *json.loads(sys.stdin.buffer.readline())).tobytes().hex())
