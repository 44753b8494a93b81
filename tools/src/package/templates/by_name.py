"""Written by kiln package build. It stands for the folder above, so that this build can be imported by its name."""

import importlib.util
import sys
from pathlib import Path

_folder = Path(__file__).resolve().parents[1]
_spec = importlib.util.spec_from_file_location(__name__, _folder / "__init__.py")
assert _spec is not None and _spec.loader is not None
sys.modules[__name__] = _module = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_module)
# Some loaders keep the first module, and not the one that has taken its place.
globals().update(vars(_module))
