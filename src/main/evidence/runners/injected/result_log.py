"""What the hooks of pytest and unittest share. Functions are taken now, since tests may replace them."""
import os
from json import dumps
from os import write
from time import time

MAX_MESSAGE_CHARS = 16000

# The result log of the runner that is under way. Any other runner in this process is one that a test started.
active = None


def leave_environment():
    """Takes the recording out of the environment, so that the programs which tests start are left alone."""
    env = os.environ
    values = {}
    with open(os.path.join(FOLDER, "options"), "rb") as options:
        for line in os.fsdecode(options.read()).splitlines():
            name, words = line.split("=", 1)
            values[name] = env.get(name, "").replace(words, "").strip()
    for name in ("PATH", "PYTHONPATH"):
        entries = env.get(name, "").split(os.pathsep)
        values[name] = os.pathsep.join(entry for entry in entries if not entry.startswith(FOLDER))
    for name, value in values.items():
        if value:
            env[name] = value
        else:
            env.pop(name, None)


def begin(kind):
    """None inside another runner, or if no result log can be written."""
    global active
    if active:
        return None
    try:
        leave_environment()
        active = ResultLog(kind)
    except OSError:
        pass
    return active


def clip(message):
    half = MAX_MESSAGE_CHARS // 2
    return message if len(message) <= MAX_MESSAGE_CHARS else message[:half] + message[-half:]


class ResultLog:
    """Writes at once, so that what was known survives a kill."""

    def __init__(self, kind):
        self.path = os.path.join(FOLDER, "reports", "%s.%f.%d" % (kind, time(), os.getpid()))
        self.descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        self.whole = True

    def write(self, **entry):
        try:
            write(self.descriptor, (dumps(entry) + "\n").encode())
        except Exception:
            self.whole = False

    def test(self, name, file, status, message=""):
        self.write(name=name, file=file, status=status, message=clip(message))

    def broken(self, file, message):
        self.write(broken=file, message=clip(message))

    def end(self):
        global active
        active = None
        self.write(end=self.whole)

    def discard(self):
        self.end()
        os.remove(self.path)
