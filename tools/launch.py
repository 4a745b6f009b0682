"""`launch.py MODULE ARGS...` runs a module of this repository under an isolated Python (-I)."""

import sys

try:
    import runpy
    from pathlib import Path

    # Not resolve(): under `bazel test` this is a link, and the tree to import is the one around it.
    sys.path.insert(0, str(Path(__file__).absolute().parent.parent))
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
except KeyboardInterrupt:  # while the module was still being loaded
    print("\nlab: interrupted", file=sys.stderr)
    sys.exit(130)
