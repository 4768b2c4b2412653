"""`from_pretrained` with the hub's real client, a hub on this machine and a cache of its own."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import huggingface_hub
import pytest

from lodestar import LodestarError, Tokenizer
from tokenizer.interface_probe import MODELS

COMMIT = "a" * 40
VOCABULARY = {"vocab.json": "vocab.json", "merges.txt": "merges.txt"}
# Each repository's files, with the small model that each is a copy of. The first is the one to read.
REPOSITORIES = {
    "json": {"tokenizer.json": "wordpiece.json", "tokenizer.model": "bpe.model"},
    "known-name": {"spiece.model": "unigram.model", **VOCABULARY},
    "other-name": {"bpe_32k.model": "bpe.model", "onnx/tokenizer.model": "char.model"},
    "versioned": {"tokenizer.model.v7": "word.model"},
    "vocabulary": {**VOCABULARY, "other.model": "bpe.model"},
    # These are not fetched through Lodestar while the hub is there.
    "snapshot": {"spiece.model": "unigram.model", "weights.bin": "char.model"},
    "snapshot-of-other-name": {"mine.model": "bpe.model", "weights.bin": "char.model"},
    "by-another-loader": {"spiece.model": "unigram.model"},
    "absence-unknown": {"tokenizer.json": "wordpiece.json", "tokenizer.model": "bpe.model"},
    "only-absence": {"spiece.model": "unigram.model"},
}
FETCHED = list(REPOSITORIES)[:5]
FILL_CACHE = """
from huggingface_hub import errors, hf_hub_download, snapshot_download
for name in ("snapshot", "snapshot-of-other-name"):
    snapshot_download(f"o/{name}", allow_patterns="*.model")
hf_hub_download("o/by-another-loader", "spiece.model")
hf_hub_download("o/absence-unknown", "tokenizer.model")
for name in ("by-another-loader", "only-absence"):
    try:
        hf_hub_download(f"o/{name}", "tokenizer.json")
    except errors.EntryNotFoundError:
        pass
"""
LOAD = """
import json, sys, warnings, lodestar
def load(name):
    with warnings.catch_warnings(record=True) as caught:
        try:
            vocab = lodestar.Tokenizer.from_pretrained(f"o/{name}").get_vocab()
        except lodestar.LodestarError as error:
            return {"error": str(error)}
    said = [str(each.message) for each in caught if f"o/{name}" in str(each.message)]
    return {"vocab": vocab, "warnings": said}
print(json.dumps({name: load(name) for name in sys.argv[1:]}))
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        name, *rest = path.partition("/o/")[2].split("/", 3)
        files, headers = REPOSITORIES[name], {"X-Repo-Commit": COMMIT}
        if rest[:1] == ["tree"]:
            rows = [
                {"type": "file", "path": file, "size": (MODELS / files[file]).stat().st_size}
                for file in files
            ]
            body = json.dumps([row | {"oid": COMMIT} for row in rows]).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": f"o/{name}", "sha": COMMIT, "siblings": siblings}).encode()
        elif rest[2] in files:
            body = (MODELS / files[rest[2]]).read_bytes()
        else:
            body, headers["X-Error-Code"] = b"", "EntryNotFound"
        self.send_response(200 if body else 404)
        headers |= {"ETag": hashlib.sha1(body).hexdigest(), "Content-Length": str(len(body))}
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """What each repository gave online, and then offline."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    settings = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
    settings |= {"HF_HOME": str(tmp_path_factory.mktemp("hub")), "HF_HUB_DISABLE_TELEMETRY": "1"}
    settings |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}

    def run(program, names, **more):
        command = [sys.executable, "-P", "-c", program, *names]
        return json.loads(subprocess.check_output(command, env=settings | more))

    Thread(target=server.serve_forever, daemon=True).start()
    try:
        online = run(FILL_CACHE + LOAD, FETCHED)
    finally:
        server.shutdown()
        server.server_close()
    return {"online": online, "offline": run(LOAD, REPOSITORIES, HF_HUB_OFFLINE="1")}


def vocab_of(name):
    return Tokenizer.from_file(MODELS / next(iter(REPOSITORIES[name].values()))).get_vocab()


@pytest.mark.parametrize("name", FETCHED)
@pytest.mark.parametrize("state", ["online", "offline"])
def test_the_same_file_is_read_online_and_offline(loaded, state, name):
    assert loaded[state][name] == {"vocab": vocab_of(name), "warnings": []}


@pytest.mark.skipif(not hasattr(huggingface_hub, "get_cached_repo_tree"), reason="this client keeps no list")
@pytest.mark.parametrize("name", ["snapshot", "snapshot-of-other-name"])
def test_a_snapshots_list_of_files_tells_what_is_absent(loaded, name):
    assert loaded["offline"][name] == {"vocab": vocab_of(name), "warnings": []}


def test_a_cache_that_knows_only_of_tokenizer_json_loads_with_a_warning(loaded):
    outcome = loaded["offline"]["by-another-loader"]
    assert outcome["vocab"] == vocab_of("by-another-loader")
    assert len(outcome["warnings"]) == 1 and "tokenizer.model" in outcome["warnings"][0]


def test_no_other_file_stands_in_for_a_tokenizer_json_that_may_be_there(loaded):
    assert "its tokenizer.json" in loaded["offline"]["absence-unknown"]["error"]


def test_a_cache_without_any_tokenizer_says_so(loaded):
    assert "HF_HUB_OFFLINE" in loaded["offline"]["only-absence"]["error"]


def test_a_missing_client_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    monkeypatch.delitem(sys.modules, "lodestar.formats.hub", raising=False)
    with pytest.raises(LodestarError, match="pip install huggingface_hub") as raised:
        Tokenizer.from_pretrained("o/json")
    assert isinstance(raised.value, ImportError)
