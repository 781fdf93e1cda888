"""Listens to the result of the outermost suite, whichever runner and result class the project uses."""
import os
import re
import sys
import traceback

STATUS = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def describe(error):
    if not isinstance(error, tuple):
        return "The test was expected to fail, but passed."
    kind, value, frames = error
    while frames and "__unittest" in frames.tb_frame.f_globals:
        frames = frames.tb_next
    own = sum("__unittest" not in frame.f_globals for frame, _ in traceback.walk_tb(frames))
    return "".join(traceback.format_exception(kind, value, frames, own))


class Listener:
    def __init__(self, result_log):
        self.result_log = result_log
        self.cwd = os.getcwd()
        self.test, self.status, self.message = None, None, ""

    def file_of(self, module):
        file = getattr(sys.modules.get(module), "__file__", None)
        return file and os.path.join(self.cwd, file)

    def write(self, test, status, message):
        kind = type(test)
        if kind.__name__ == "_ErrorHolder":
            # A fixture of a class or module, described as "setUpClass (module.Class)".
            owner = test.id().partition(" (")[2][:-1]
            module, _, name = owner.rpartition(".")
            file = self.file_of(owner) or self.file_of(module)
        elif kind.__module__ == "unittest.loader":
            # A module that could not be imported, or that skipped itself.
            name = test._testMethodName
            found = re.search(r'File "(.*\b%s\.py)"' % re.escape(name.rpartition(".")[2]), message)
            file = found and os.path.join(self.cwd, found.group(1))
        elif kind.__module__ == "doctest":
            return self.result_log.test(test.id(), test._dt_test.filename, status, message)
        else:
            name = test.id()
            name = name[len(kind.__module__) + 1 :] if name.startswith(kind.__module__ + ".") else name
            return self.result_log.test(name, self.file_of(kind.__module__), status, message)
        if status == "failed":
            self.result_log.broken(file, message)
        else:
            self.result_log.test(name, file, status)

    def hear(self, method, test, *details):
        if method == "startTest":
            self.test, self.status, self.message = test, None, ""
        elif method == "stopTest":
            if test is self.test:
                self.write(test, self.status or "skipped", self.message)
            self.test = None
        elif method == "addSubTest":
            if details[1]:
                self.status = "failed"
                self.message += "%s\n%s" % (details[0], describe(details[1]))
        else:
            status = STATUS[method]
            message = describe(details[0] if details else None) if status == "failed" else ""
            if self.test is None:
                self.write(test, status, message)
            elif test is self.test:
                self.status = "failed" if self.status == "failed" else status
                self.message += message

    def listen(self, result, method):
        original = getattr(result, method)

        def heard(*args, **named):
            try:
                self.hear(method, *args, *named.values())
            except Exception:
                self.result_log.whole = False
            return original(*args, **named)

        setattr(result, method, heard)


def hook(unittest, result_logs):
    parse_args, run_suite = unittest.TestProgram.parseArgs, unittest.TestSuite.run
    waiting = []

    def parseArgs(self, argv):
        # The test files are imported here, and may end the process.
        result_log = result_logs.begin("unittest")
        try:
            parse_args(self, argv)
        except Exception:
            if result_log:
                result_log.broken(None, traceback.format_exc())
                result_log.end()
            raise
        if result_log:
            waiting.append(result_log)

    def run(self, result, *args, **named):
        result_log = waiting.pop() if waiting else result_logs.begin("unittest")
        if not result_log:
            return run_suite(self, result, *args, **named)
        listener = Listener(result_log)
        methods = [name for name in (*STATUS, "startTest", "stopTest", "addSubTest") if hasattr(result, name)]
        for method in methods:
            listener.listen(result, method)
        outcome = run_suite(self, result, *args, **named)
        for method in methods:
            delattr(result, method)
        result_log.end()
        return outcome

    unittest.TestProgram.parseArgs, unittest.TestSuite.run = parseArgs, run
