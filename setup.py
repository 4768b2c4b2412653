"""Compiles the kernels. LODESTAR_CHECKED=1 builds them with bounds checks and sanitizers."""

import os
import sys
import tomllib
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

HEADERS = Path("lodestar/kernels/core")
CHECKED = os.environ.get("LODESTAR_CHECKED") == "1"
# Cython's own argument parsing adds zero to null pointers, which the pointer-overflow check rejects.
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize=pointer-overflow", "-fno-sanitize-recover=all"]

if sys.platform == "win32":
    compile_flags = ["/O2"]
else:
    # Fused multiply-adds would round scores differently from one processor to the next.
    compile_flags = ["-ffp-contract=off", "-Wno-sign-compare"]
    compile_flags += ["-O1", "-g1", *SANITIZERS] if CHECKED else ["-O2", "-g0"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[HEADERS.as_posix()],
        depends=[header.as_posix() for header in HEADERS.glob("*.h")],
        extra_compile_args=compile_flags,
        extra_link_args=SANITIZERS if CHECKED else [],
    )
    for source in sorted(Path("lodestar").rglob("*.pyx"))
]

packages = find_packages(include=["lodestar", "lodestar.*"])
folders = {"lodestar": "lodestar"}
# core/ runs this file too, through a link, and builds the tokenizer alone.
if tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["name"] != "lodestar-core":
    packages += [*find_packages("harness"), "lodestar_corpora", "lodestar_fixtures"]
    folders |= {
        **{name: f"harness/{name}" for name in ("lodestar_bench", "lodestar_cli", "lodestar_harness")},
        "lodestar_corpora": "corpora",
        "lodestar_fixtures": "fixtures",
    }

setup(
    packages=packages,
    package_dir=folders,
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc", "*.so", "*.pyd", "*.pyx", "*.pxd", "*.h"]},
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
            # Built-in functions compile and import faster than Cython's own, and keep their signatures.
            "binding": False,
            "embedsignature": True,
            "embedsignature.format": "clinic",
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
