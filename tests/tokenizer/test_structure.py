"""The directions in which imports may run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r"^\s*(?:from ([\w.]+) c?import \(?\s*([\w, ]+)|c?import ([\w.]+))", re.MULTILINE)
TOKENIZERS = {
    "tokenizers",
    "sentencepiece",
    "tiktoken",
    "transformers",
    "gigatoken",
    "fastokens",
    "tokie",
    "kitoken",
}
BASE = {"errors", "arguments", "alphabet", "unicode"}
ALLOWED = {
    "kernels": {"kernels", "errors", "arguments"},
    "spec.py": BASE,
    "formats": {"formats", "spec", *BASE},
    "regex": {"regex", "errors", "unicode"},
    "compile": {"compile", "kernels", "regex", "spec", *BASE},
}


def imports(place):
    files = (
        [place]
        if place.is_file()
        else [path for path in place.rglob("*") if re.fullmatch(r"\.p(y[xi]?|xd)", path.suffix)]
    )
    assert files
    for path in files:
        for package, names, module in IMPORT.findall(path.read_text("utf-8")):
            for name in [module] if module else [f"{package}.{name.strip()}" for name in names.split(",")]:
                yield path, name.split(".")


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_what_lies_below_it(layer):
    found = imports(ROOT / "lodestar" / layer)
    assert [
        (path, name) for path, name in found if name[0] == "lodestar" and name[1] not in ALLOWED[layer]
    ] == []


def test_the_tokenizer_imports_neither_the_harness_nor_another_tokenizer():
    assert not {name[0] for _, name in imports(ROOT / "lodestar")} & {*TOKENIZERS, "lodestar_harness"}


def test_only_adapters_import_another_tokenizer():
    found = imports(ROOT / "harness" / "lodestar_harness")
    assert [path for path, name in found if name[0] in TOKENIZERS and "adapters" not in path.parts] == []


def test_importing_lodestar_loads_nothing_heavy():
    code = "import sys, lodestar; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    heavy = {
        "numpy",
        "scipy",
        "yaml",
        "hypothesis",
        "typer",
        "rich",
        "jinja2",
        "matplotlib",
        "huggingface_hub",
    }
    assert "lodestar" in loaded and not loaded & {*heavy, "onigurumacffi", "lodestar_harness"}
