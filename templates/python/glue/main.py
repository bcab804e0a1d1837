"""Serves a function. The arguments are its protocol, its dependencies and its project."""

import importlib
import logging
import os
import site
import sys


def main(protocol: str, dependencies: str, project: str) -> None:
    # The dependencies come before the interpreter's own packages, and the project after all.
    sys.path[0] = dependencies
    site.addsitedir(dependencies)
    sys.path += [project, os.path.join(project, "src")]
    # For child processes, on a base whose Python does not read the image's .pth file.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [dependencies, os.environ.get("PYTHONPATH")]))
    logging.basicConfig(level=logging.INFO)

    function = importlib.import_module("function")
    entry = getattr(function, "new", None) or getattr(function, "handle", None)
    if entry is None:
        sys.exit('the package "function" exports neither new nor handle')
    importlib.import_module(f"func_python.{protocol}").serve(entry)


if __name__ == "__main__":
    main(*sys.argv[1:])
