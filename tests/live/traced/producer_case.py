"""A case that runs probesd --traced, with plugins that are built as an outsider would."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(os.environ["PROBESD_SOURCE_DIR"] + "/tests/fast/reading")
from handmade import BINDIR, TIMEOUT_S, SOURCE_DIR, ReadingCase, field

PLUGINS = ("plugins/examples/hello.c", "tests/fast/plugins/flood.c", "tests/fast/commands/plugins/scripted.c",
           "tests/live/traced/alarm.c", "tests/live/traced/essential.c")


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class ProducerCase(ReadingCase):
    @classmethod
    def setUpClass(cls):
        cls.plugins = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, cls.plugins)
        for source in map(Path, PLUGINS):
            subprocess.run(["cc", "-shared", "-fPIC", "-pthread", "-I", SOURCE_DIR / "probes-core/include",
                            "-o", f"{cls.plugins}/{source.stem}.so", SOURCE_DIR / source], check=True)

    def spawn(self, *command, **options):
        process = subprocess.Popen([str(word) for word in command], **options)
        self.addCleanup(self.end, process)
        return process

    def end(self, process):
        process.send_signal(signal.SIGCONT)
        process.terminate()
        return process.wait(TIMEOUT_S)

    def start_producer(self, *arguments, prefix=(), **options):
        with open("log", "a") as log:
            producer = self.spawn(*prefix, BINDIR / "probesd", "--plugin-dir", self.plugins, "--traced", *arguments, stderr=log, **options)
        self.addCleanup(lambda: self.assertEqual(self.end(producer), 0, self.log()))
        return producer

    def log(self):
        return Path("log").read_text()

    def wait_for_log(self, text, times=1):
        wait_until(lambda: self.log().count(text) >= times)
