"""What the builder must ask of the host's Python.

The commands are: inspect, allows VERSION, library TARGET, and compile DIRECTORY PLACE.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any

OLDEST = (3, 10)
LAST_PATCH = 99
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


def read_project() -> dict[str, Any] | None:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli")
    try:
        project: dict[str, Any] | None = toml.loads(Path("pyproject.toml").read_text("utf-8-sig")).get(
            "project"
        )
    except ValueError as error:
        sys.exit(f"pyproject.toml: {error}")
    return project


def plain_dependencies(project: dict[str, Any] | None) -> list[str] | None:
    """None if only the project's build system knows them, or if one is a local path."""
    if project is None or "dependencies" in project.get("dynamic", []):
        return None
    listed: list[str] = project.get("dependencies", [])
    is_local = re.compile(r"\{(root|home):|file:|(^|@)\s*[./]").search
    return None if any(is_local(each) for each in listed) else listed


def relative_dependencies(project: dict[str, Any] | None) -> list[str]:
    """Those that Hatch or PDM look for beside pyproject.toml."""
    from urllib.parse import unquote

    pattern = re.compile(r"(?:\{root:uri\}|\$\{PROJECT_ROOT\})/([^\s;#]+)")
    found = (pattern.search(each) for each in (project or {}).get("dependencies", []))
    return [os.path.abspath(unquote(each[1])) for each in found if each]


def requirement_of(project: dict[str, Any] | None) -> str:
    return str((project or {}).get("requires-python", ""))


def allows(requirement: str, version: tuple[int, ...]) -> bool:
    if version < OLDEST:
        return False
    # What most projects say is answered without pip, which is slow to import.
    simple = re.fullmatch(r"(?:>=\s*3\.(\d+))?", requirement)
    if simple:
        return version >= (3, int(simple[1] or 0))
    specifiers = importlib.import_module("pip._vendor.packaging.specifiers")
    try:
        return ".".join(map(str, version)) in specifiers.SpecifierSet(requirement)
    except specifiers.InvalidSpecifier:
        sys.exit(f'pyproject.toml: requires-python is "{requirement}", and not a range such as ">=3.11"')


def allows_release(requirement: str, text: str) -> bool:
    """A version without its third number stands for that series' newest release."""
    numbers = [int(each) for each in re.findall(r"\d+", re.split(r"[a-z]", text)[0])]
    return allows(requirement, tuple([*numbers, LAST_PATCH][:3]))


def other_interpreters() -> dict[tuple[int, ...], Path]:
    """By version, those with pip that are on PATH, or that pyenv or uv installed."""
    import subprocess

    pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))
    uv = Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or os.path.expanduser("~/.local/share/uv/python"))
    places = [*map(Path, os.get_exec_path()), *pyenv.glob("versions/*/bin"), *uv.glob("*/bin")]
    found: dict[tuple[int, ...], Path] = {}
    for program in (each for place in places if place != pyenv / "shims" for each in place.glob("python3.*")):
        if re.fullmatch(r"python3\.\d\d", program.name) and os.access(program, os.X_OK):
            question = [str(program), "-I", "-c", "import pip, sys; print(*sys.version_info[:3])"]
            answer = subprocess.run(question, capture_output=True, check=False)
            if answer.returncode == 0:
                found.setdefault(tuple(map(int, answer.stdout.split())), program)
    return found


def require_fitting_interpreter(requirement: str) -> None:
    """If this one does not fit, the newest that does takes its place."""
    if allows(requirement, sys.version_info[:3]):
        return
    others = other_interpreters()
    fitting = [version for version in others if allows(requirement, version)]
    if fitting:
        program = str(others[max(fitting)])
        os.execv(program, [program, "-I", *sys.argv])
    wanted = f' that fits requires-python "{requirement}" of pyproject.toml' if requirement else ""
    present = ", ".join(".".join(map(str, each)) for each in sorted({sys.version_info[:3], *others}))
    sys.exit(f"install a Python from 3.10 on{wanted}; this machine has {present}")


def inspect() -> None:
    sys.tracebacklimit = 0
    project = read_project()
    requirement = requirement_of(project)
    require_fitting_interpreter(requirement)
    check_syntax()
    series = sys.version_info[:2]
    facts = {
        "version": sysconfig.get_python_version(),
        "abi": sysconfig.get_config_var("SOABI"),
        "launcher": sys.executable,
        "interpreter": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "library": os.path.relpath(sysconfig.get_path("stdlib"), sys.base_prefix),
        "release": ".".join(map(str, sys.version_info[:3])),
        "requirement": requirement,
        "allowsSeries": all(allows(requirement, (*series, patch)) for patch in range(LAST_PATCH + 1)),
        "allowsNewest": allows(requirement, (*series, LAST_PATCH)),
        "dependencies": plain_dependencies(project),
        "relativeDependencies": relative_dependencies(project),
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
    elif command == "allows":
        print(json.dumps(allows_release(requirement_of(read_project()), *arguments)))
    elif command == "library":
        copy_library(*arguments)
    else:
        compile_tree(*arguments)
