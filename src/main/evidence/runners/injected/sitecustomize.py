"""Runs before every Python program of a command."""
import os
import sys

here = os.path.dirname(os.path.abspath(__file__))
folder = os.path.dirname(here)
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
if sys.version_info >= (3, 6):
    with open(os.path.join(folder, "finder.py"), "rb") as source:
        exec(compile(source.read(), "<warrant finder>", "exec"), {"FOLDER": folder, "__name__": "warrant_finder"})

# This file hides the sitecustomize that the project or the system has.
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = ours
