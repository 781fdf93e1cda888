"""Adds a plugin to the command's own pytest, without an option that could fail."""
import os
import traceback


class Plugin:
    def __init__(self, result_log):
        self.result_log = result_log
        self.running = {}
        self.uncollected = False
        self.root = None

    def place(self, nodeid):
        file, _, name = nodeid.partition("::")
        return name or os.path.basename(file), os.path.join(self.root, file) if file else None

    def pytest_sessionstart(self, session):
        self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)

    def pytest_collectreport(self, report):
        name, file = self.place(report.nodeid)
        if report.failed:
            self.uncollected = True
            self.result_log.broken(file, report.longreprtext)
        elif report.skipped:
            self.result_log.test(name, file, "skipped")

    def pytest_runtest_logreport(self, report):
        status, message = self.running.pop(report.nodeid, ("passed", ""))
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            status, message = "rerun", ""
        elif status == "rerun" and report.when == "setup":
            status = "passed"
        if report.failed:
            status, message = "failed", message + report.longreprtext + "\n"
        elif status == "passed" and not is_subtest and (report.skipped or hasattr(report, "wasxfail")):
            status = "skipped"
        if report.when in ("setup", "call") or status == "rerun":
            self.running[report.nodeid] = status, message
        else:
            self.result_log.test(*self.place(report.nodeid), status, message)

    def pytest_keyboard_interrupt(self):
        # pytest also stops in this way after a file could not be collected.
        self.result_log.whole &= self.uncollected

    def pytest_internalerror(self):
        self.result_log.whole = False

    def finish(self, config):
        if self.root is None or config.option.collectonly:
            self.result_log.discard()
        else:
            self.result_log.end()


def hook(module, result_logs):
    prepare = module._prepareconfig

    def _prepareconfig(args=None, plugins=None, *rest, **named):
        result_log = None if "PYTEST_XDIST_WORKER" in os.environ else result_logs.begin("pytest")
        if not result_log:
            return prepare(args, plugins, *rest, **named)
        plugin = Plugin(result_log)
        try:
            config = prepare(args, [*(plugins or ()), plugin], *rest, **named)
        except Exception:
            result_log.broken(None, traceback.format_exc())
            result_log.end()
            raise
        config.add_cleanup(lambda: plugin.finish(config))
        return config

    module._prepareconfig = _prepareconfig
