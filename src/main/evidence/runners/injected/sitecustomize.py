"""Runs before every Python program of a command, and hooks a test runner when it is imported."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
HOOKS = {"_pytest.config": "pytest_hook", "unittest": "unittest_hook"}
loaded = {}


def load(name):
    """By path, so that the project can neither see nor shadow these modules."""
    if name not in loaded:
        path = os.path.join(os.path.dirname(HERE), name + ".py")
        module = type(sys)("warrant_" + name)
        module.__file__ = path
        with open(path, "rb") as source:
            exec(compile(source.read(), path, "exec"), module.__dict__)
        loaded[name] = module
    return loaded[name]


class Finder(object):
    def find_spec(self, name, path=None, target=None):
        hook = HOOKS.pop(name, None)
        if hook is None:
            return None
        import importlib.util

        spec = importlib.util.find_spec(name)
        HOOKS[name] = hook
        run = getattr(getattr(spec, "loader", None), "exec_module", None)

        def exec_module(module):
            run(module)
            try:
                del spec.loader.exec_module
                load(hook).hook(module, load("journal"))
            except Exception:
                pass  # A run that cannot be recorded must still run.

        # Only a loader that serves this module alone can be changed.
        if type(getattr(spec, "loader", None)).__name__ in ("SourceFileLoader", "SourcelessFileLoader"):
            spec.loader.exec_module = exec_module
        return spec


sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
if sys.version_info >= (3, 6):
    sys.meta_path.insert(0, Finder())

# This file hides the sitecustomize that the project or the system has.
ours = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = ours
