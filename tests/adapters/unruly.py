"""A protocol program whose ids are code points, and which misbehaves on certain characters."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path


def send(message):
    print(json.dumps(message), flush=True)


send({"protocol": 1, "name": "unruly", "version": "1.0"})
loaded = False
for line in sys.stdin:
    request = json.loads(line)
    text = request.get("text", "")
    if request["op"] == "load":
        loaded = True
        send({"id": request["id"]})
        continue
    assert loaded
    if text.startswith("spawn "):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path(text.split()[1]).write_text(f"{os.getpid()} {child.pid}")
    if "crash" in text:
        print("last words", file=sys.stderr, flush=True)
        os._exit(3)
    if "hang" in text:
        time.sleep(600)
    while "flood" in text:
        print("x" * 1000)
    if "noise" in text:
        print("debugging", flush=True)
    if "unfinished" in text:
        print("debugging", end="")
    if "log" in text:
        print("x" * 1_000_000, file=sys.stderr)
    reply = {"shape": {"ids": "12"}, "empty": {}, "number": {"id": -1, "ids": []}}.get(text)
    send({"id": request["id"], **({"ids": list(map(ord, text))} if reply is None else reply)})
