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
BASE = {"errors", "arguments", "alphabet", "forking", "tables"}
SPEC = {"spec", "records", "field_types", *BASE}
CORE = {"compile", "formats", "kernels", "atomic", "added_token", "encoding", "loading", *SPEC}
COMPONENTS = ("decoders", "models", "normalizers", "pre_tokenizers", "processors")
ALLOWED = {
    "kernels": {"kernels", *BASE},
    "json_reader.pyx": {"kernels", *BASE},
    "unicode": {"json_reader"},
    "regex": {"regex", "unicode", *BASE},
    **dict.fromkeys(("spec.py", "records.py", "field_types.py", "tables.py"), SPEC),
    "formats": {"formats", "json_reader", "unicode", "kernels.core", *SPEC},
    "compile": {"compile", "kernels", "regex", "unicode", *SPEC},
    "components": {"components", *COMPONENTS, *CORE},
    **{f"{name}.py": {"components", "stream", *CORE} for name in COMPONENTS},
    "transformers": {"transformers", "tokenizer", "arrays", "stream", *CORE},
}
# A stage may use the ones before it.
STAGES = ["core", "normalize", "pretokenize", "models", "postprocess", "decode", "runtime"]


def imports(place):
    files = (
        [place]
        if place.is_file()
        else [path for path in place.rglob("*") if re.fullmatch(r"\.p(y[xi]?|xd)", path.suffix)]
    )
    assert files
    for path in files:
        for package, names, module in IMPORT.findall(path.read_text("utf-8")):
            for name in (
                [module]
                if module
                else [f"{package}.{name.strip().partition(' ')[0]}" for name in names.split(",")]
            ):
                yield path, name.split(".")


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_what_lies_below_it(layer):
    found = imports(ROOT / "lodestar" / layer)
    ours = [(path, name) for path, name in found if name[0] == "lodestar"]
    assert [(path, name) for path, name in ours if not {name[1], ".".join(name[1:3])} & ALLOWED[layer]] == []


def test_every_folder_has_its_directions():
    def folders(place):
        return {path.parent.name for path in place.glob("*/*.py*") if path.suffix != ".pyc"}

    assert folders(ROOT / "lodestar") <= ALLOWED.keys()
    assert folders(ROOT / "lodestar" / "kernels") == set(STAGES)
    # A relative import would pass by every rule here.
    assert [path for path, name in imports(ROOT / "lodestar") if not name[0]] == []


@pytest.mark.parametrize("top", ["transformers", "tooling"])
def test_nothing_is_built_on_the_outermost_parts(top):
    users = {path for path, name in imports(ROOT / "lodestar") if name[:2] == ["lodestar", top]}
    assert [path for path in users if path.parent.name != top] == []


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_of_kernels_imports_only_earlier_stages(stage):
    found = imports(ROOT / "lodestar" / "kernels" / stage)
    used = {name[2] for _, name in found if name[:2] == ["lodestar", "kernels"]}
    assert used <= set(STAGES[: STAGES.index(stage) + 1])


def test_the_tokenizer_imports_neither_the_harness_nor_another_tokenizer():
    bridge = ROOT / "lodestar" / "transformers"
    foreign = {*TOKENIZERS, "lodestar_harness"}
    assert not {name[0] for path, name in imports(ROOT / "lodestar") if path.parent != bridge} & foreign
    assert {name[0] for _, name in imports(bridge)} & foreign == {"tokenizers", "transformers"}


def test_only_adapters_import_another_tokenizer():
    found = imports(ROOT / "harness" / "lodestar_harness")
    assert [path for path, name in found if name[0] in TOKENIZERS and "adapters" not in path.parts] == []


def modules_after(code):
    """Without `site`, whose hooks would load some of them first."""
    program = f"import os, sys; before = set(sys.modules); {code}; print(*set(sys.modules) - before)"
    return set(subprocess.check_output([sys.executable, "-S", "-c", program], text=True, cwd=ROOT).split())


def test_importing_lodestar_loads_only_light_modules():
    light = {"__future__", "array", "binascii", "collections", "functools", "itertools", "keyword", "math"}
    light |= {"contextvars", "operator", "reprlib", "types", "lodestar", "cython_runtime"}
    loaded = {name.partition(".")[0] for name in modules_after("import lodestar")}
    assert {name for name in loaded - light if not name.startswith("_")} == set()


@pytest.mark.parametrize("name", ["bytelevel.json", "wordpiece.json", "unigram.json", "prepend.json"])
def test_the_first_load_imports_nothing_more(name):
    use = f"t = lodestar.Tokenizer.from_file('fixtures/models/{name}'); t.decode(t.encode('a').ids)"
    assert modules_after(f"import lodestar; {use}") == modules_after("import lodestar")
