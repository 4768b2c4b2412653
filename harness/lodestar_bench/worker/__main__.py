"""Reads an order as a line of JSON, and prints a reply for each of its texts on the last line."""

import json
import os
import pickle
import sys
from pathlib import Path

from . import chat, encoding, floors, training, training_files, under_transformers
from .session import Session

TASKS = encoding.TASKS | floors.TASKS | training_files.TASKS | under_transformers.TASKS | chat.TASKS
TASKS |= training.TASKS


def main() -> None:
    order = json.loads(sys.stdin.buffer.readline())
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-order["options"].get("threads", 1) :])
    session = Session(sys.argv[1], order["model"], order["options"], order["cpu_time"])
    replies = []
    for path, checked in order["texts"]:
        session.begin(pickle.loads(Path(path).read_bytes()), checked)
        TASKS[order["task"]](session)
        replies.append({"figures": session.figures, "checksums": session.checksums})
    print("\n" + json.dumps(replies), flush=True)
    os._exit(0)  # Freeing a tokenizer can take as long as the pass.


if __name__ == "__main__":
    main()
