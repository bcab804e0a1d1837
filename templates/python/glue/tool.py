"""What the builder must ask of the host's Python: inspect, library TARGET, or compile DIRECTORY PLACE."""

from __future__ import annotations

import importlib
import json
import os
import sys
import sysconfig
from pathlib import Path

OLDEST = (3, 10)
NOT_FOR_SERVERS = [
    "__pycache__",
    "_test*",
    "_tkinter*",
    "config-3*",
    "dist-packages",
    "ensurepip",
    "idlelib",
    "lib2to3",
    "site-packages",
    "sitecustomize.py",
    "test",
    "tkinter",
    "turtledemo",
]


def check_syntax() -> None:
    places = [Path("function"), Path("src/function")]
    files = [file for place in places for file in sorted(place.rglob("*.py"))]
    files += [file for place in places if (file := place.with_suffix(".py")).exists()]
    if not files:
        sys.exit('the project has no package "function"')
    for file in files:
        compile(file.read_bytes(), str(file), "exec", dont_inherit=True)


def plain_dependencies() -> list[str] | None:
    """None if only the project's build system knows them, or if one is a local path."""
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli")
    try:
        project = toml.loads(Path("pyproject.toml").read_text("utf-8-sig")).get("project")
    except ValueError as error:
        sys.exit(f"pyproject.toml: {error}")
    if project is None or "dependencies" in project.get("dynamic", []):
        return None
    listed: list[str] = project.get("dependencies", [])
    return None if any("{root:" in each or "file:" in each for each in listed) else listed


def inspect() -> None:
    if sys.version_info < OLDEST:
        sys.exit("a function needs Python 3.10 or later")
    sys.tracebacklimit = 0
    check_syntax()
    facts = {
        "version": sysconfig.get_python_version(),
        "abi": sysconfig.get_config_var("SOABI"),
        "launcher": sys.executable,
        "interpreter": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "library": os.path.relpath(sysconfig.get_path("stdlib"), sys.base_prefix),
        "dependencies": plain_dependencies(),
    }
    print(json.dumps(facts))


def copy_library(target: str) -> None:
    import shutil

    ignore = shutil.ignore_patterns(*NOT_FOR_SERVERS)
    shutil.copytree(sysconfig.get_path("stdlib"), target, ignore=ignore, ignore_dangling_symlinks=True)


def compile_tree(directory: str, place: str) -> None:
    """An image's files all have one time, so the bytecode must not be checked against that."""
    import compileall
    import py_compile

    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(directory, quiet=2, force=True, ddir=place, invalidation_mode=unchecked)


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "inspect":
        inspect()
    elif command == "library":
        copy_library(*arguments)
    else:
        compile_tree(*arguments)
