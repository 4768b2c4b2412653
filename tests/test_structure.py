"""The directions in which imports may run."""

import ast
import graphlib
import re
import subprocess
import sys
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

from lodestar_harness.adapters.libraries import LIBRARIES
from lodestar_harness.models.formats import FORMATS

ROOT = Path(__file__).parents[1]
# A part may import only from earlier rows. A module belongs to the longest name that it starts with.
LAYERS = [
    "lodestar.errors lodestar.version",
    "lodestar.spec lodestar.files",
    "lodestar.kernels.core",
    "lodestar.kernels.normalize lodestar.unicode",
    "lodestar.kernels.pretokenize lodestar.regex",
    "lodestar.kernels.models",
    "lodestar.kernels.postprocess",
    "lodestar.kernels.decode",
    "lodestar.kernels",
    "lodestar.formats lodestar.compile lodestar.encoding",
    "lodestar.components",
    "lodestar.trainers",
    "lodestar.normalizers lodestar.pre_tokenizers lodestar.models lodestar.processors lodestar.decoders",
    "lodestar.tokenizer",
    "lodestar.sampler lodestar.inspection lodestar.transformers lodestar.corpus",
    "lodestar.chat",
    "lodestar.datasets lodestar.adaptation",
    "lodestar",
    "lodestar_harness",
    "lodestar_harness.models",
    "lodestar_harness.files lodestar_harness.adapters lodestar_harness.inputs",
    "lodestar_harness.compare",
    "lodestar_harness.report lodestar_harness.suites",
    "lodestar_harness.proof lodestar_harness.sampling",
    "lodestar_harness.suites.gate lodestar_harness.suites.freeze lodestar_harness.diff",
    "lodestar_harness.audit lodestar_harness.export lodestar_harness.verify lodestar_harness.inspection",
    "lodestar_harness.chat_inspection",
    "lodestar_harness.study lodestar_bench",
    "lodestar_harness.vocabularies",
    "lodestar_cli",
]
LEVEL = {part: level for level, row in enumerate(LAYERS) for part in row.split()}
TOKENIZERS = {name.replace("-", "_") for name in LIBRARIES}
CYTHON_IMPORT = re.compile(r"^\s*(?:from ([\w.]+) )?c?import \(?\s*([\w.]+)", re.MULTILINE)


def name_of(path):
    parts = (
        path.relative_to(ROOT / "harness" if ROOT / "harness" in path.parents else ROOT).with_suffix("").parts
    )
    return ".".join(parts).removesuffix(".__init__")


FILES = [
    path
    for folder in ("lodestar", "harness")
    for path in sorted((ROOT / folder).rglob("*"))
    if path.suffix in (".py", ".pyx", ".pxd")
]
MODULES = set(map(name_of, FILES))


def imports_of(path):
    """Each module that a file imports, wherever in it, with the name that it takes from there or None."""
    if path.suffix != ".py":
        pairs = [
            (module or name, name if module else None)
            for module, name in CYTHON_IMPORT.findall(path.read_text("utf-8"))
        ]
    else:
        pairs, package = [], name_of(path.with_name("__init__.py"))
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                pairs += [(alias.name, None) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                pairs += [(module, alias.name) for alias in node.names]
    return [
        (f"{module}.{name}", None) if f"{module}.{name}" in MODULES else (module, name)
        for module, name in pairs
    ]


IMPORTS = [(name_of(path), module, name) for path in FILES for module, name in imports_of(path)]


def is_within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def importers(*packages):
    return {user for user, module, _ in IMPORTS if is_within(module, *packages)}


def part_of(module):
    return max((part for part in LEVEL if is_within(module, part)), key=len)


def test_imports_run_from_later_layers_to_earlier_ones():
    pairs = {(part_of(user), part_of(module), user) for user, module, _ in IMPORTS if module in MODULES}
    assert [
        (user, used) for part, used, user in sorted(pairs) if part != used and LEVEL[used] >= LEVEL[part]
    ] == []


def test_there_is_no_circle_even_behind_a_late_import():
    graph = {}
    for user, module, _ in IMPORTS:
        if module in MODULES and module != user:
            graph.setdefault(user, set()).add(module)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 300


def test_the_harness_uses_only_what_a_package_of_the_library_lists():
    used = {
        (module, name)
        for user, module, name in IMPORTS
        # The bridge cannot be imported without transformers.
        if is_within(module, "lodestar")
        and not is_within(user, "lodestar")
        and module != "lodestar.transformers"
    }
    assert ("lodestar", "Tokenizer") in used
    assert {module for module, _ in used if module.count(".") > 1} <= {"lodestar.formats.gguf"}
    listed = {module: getattr(import_module(module), "__all__", None) for module, _ in used}
    # All the names of `lodestar.spec` and of the modules of components are public.
    assert [
        (module, name) for module, name in used if name and listed[module] and name not in listed[module]
    ] == []


def test_only_drivers_and_the_bridge_import_another_tokenizer():
    allowed = ("lodestar_harness.adapters.drivers", "lodestar.transformers", "lodestar_bench")
    assert [user for user in importers(*TOKENIZERS) if not is_within(user, *allowed)] == []


def test_what_runs_in_a_librarys_environment_needs_only_that_library():
    names = ("protocol", "protobuf", "adapters.worker", "adapters.libraries", "adapters.drivers")
    portable = [f"lodestar_harness.{name}" for name in names]
    allowed = (*sys.stdlib_module_names, *TOKENIZERS, *portable)
    foreign = {
        user for user, module, _ in IMPORTS if is_within(user, *portable) and not is_within(module, *allowed)
    }
    assert foreign == {"lodestar_harness.adapters.drivers.lodestar"}


def test_programs_the_hub_and_the_command_line_are_each_handled_in_one_place():
    assert [
        user for user in importers("subprocess") if not is_within(user, "lodestar_harness.adapters")
    ] == []
    assert importers("huggingface_hub") == {"lodestar.formats.hub"}
    assert [user for user in importers("typer") if not is_within(user, "lodestar_cli")] == []


def test_in_the_harness_only_drivers_compare_a_format_with_its_name():
    def names_a_format(node):
        constants = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
        return constants & FORMATS.keys() and "format" in ast.unparse(node)

    def branches(path):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        return any(names_a_format(node) for node in nodes if isinstance(node, ast.Compare | ast.Match))

    harness = [
        path
        for path in FILES
        if not is_within(name_of(path), "lodestar", "lodestar_harness.adapters.drivers")
    ]
    assert list(filter(branches, harness)) == []


def modules_after(code):
    program = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT).split())


@pytest.mark.parametrize("name", ["bytelevel.json", "wordpiece.json", "unigram.json", "prepend.json"])
def test_the_first_load_imports_nothing_more_and_nothing_heavy(name):
    use = f"t = lodestar.Tokenizer.from_file('fixtures/models/{name}'); t.decode(t.encode('a').ids)"
    loaded = modules_after(f"import lodestar; {use}")
    assert loaded == modules_after("import lodestar")
    heavy = {"numpy", "msgspec", "asyncio", "hashlib", "decimal", "tempfile", "huggingface_hub"}
    assert not loaded & {*heavy, "lodestar.regex", "lodestar.formats.gguf"}
