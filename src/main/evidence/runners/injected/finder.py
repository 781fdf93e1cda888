"""Hooks a test runner when it is imported. FOLDER is the recording's, given by whoever runs this."""
import os
import sys

with open(os.path.join(FOLDER, "triggers"), "rb") as triggers:
    ROWS = [line.decode().split() for line in triggers if line.startswith(b"python ")]
HOOKS = {module: hook for _, hook, module in ROWS}
loaded = {}


def load(name):
    """By path, so that the project can neither see nor shadow it, and under a name that coverage leaves out."""
    if name not in loaded:
        module = type(sys)("warrant_" + name)
        module.FOLDER = FOLDER
        with open(os.path.join(FOLDER, name + ".py"), "rb") as source:
            exec(compile(source.read(), "<warrant %s>" % name, "exec"), module.__dict__)
        loaded[name] = module
    return loaded[name]


class Finder:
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
                load(hook).hook(module, load("result_log"))
            except Exception:
                pass  # A run that cannot be recorded must still run.

        # Only a loader that serves this module alone can be changed.
        if type(getattr(spec, "loader", None)).__name__ in ("SourceFileLoader", "SourcelessFileLoader"):
            spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, Finder())
