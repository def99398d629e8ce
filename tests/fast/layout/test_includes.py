#!/usr/bin/python3 -B
"""The rules of docs/architecture.md on what may include what."""

import os
import re
import unittest
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path(os.environ["PROBESD_SOURCE_DIR"])
PARTS = ("probes-core", "ftrace-plugin", "plugins")
READING = {"reader", "model", "reports"}
RECORDING = {"config", "output", "services", "host"}
# These helpers keep state for the whole process, which a plugin's copy would not share.
FOR_THE_CORE = {"log", "mailbox", "status_line", "trust"}


def find_includes():
    """Pairs of paths, from the top of the tree. Generated headers are left out."""
    for part in PARTS:
        for path in SOURCE.glob(f"{part}/**/*.[ch]"):
            for name in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
                for root in (SOURCE / part, SOURCE / "probes-core", path.parent):
                    if (root / name).exists():
                        yield path.relative_to(SOURCE), (root / name).relative_to(SOURCE)
                        break


INCLUDES = list(find_includes())


def folder(path):
    return path.parts[1]


class Includes(unittest.TestCase):
    def assert_no_cycle(self, node_of):
        graph = defaultdict(set)
        for user, used in INCLUDES:
            if node_of(user) != node_of(used):
                graph[node_of(user)].add(node_of(used))
        self.assertGreater(len(graph), 10)
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            self.fail(" <- ".join(map(str, error.args[1])))

    def test_they_point_one_way_between_files(self):
        self.assert_no_cycle(lambda path: path.with_suffix(""))

    def test_they_point_one_way_between_folders(self):
        self.assert_no_cycle(lambda path: Path(*path.parts[:2]))

    def test_plugins_see_only_the_installed_headers_and_the_helpers(self):
        self.assertEqual([f"{user}: {used}" for user, used in INCLUDES
                          if user.parts[0] != "probes-core" and used.parts[0] == "probes-core"
                          and (folder(used) != "lib" or used.stem in FOR_THE_CORE)], [])

    def test_plugins_do_not_see_each_other(self):
        self.assertEqual([f"{user}: {used}" for user, used in INCLUDES
                          if used.parts[0] == "plugins" and folder(used) != folder(user)], [])

    def test_recording_and_reading_are_apart(self):
        self.assertEqual([f"{user}: {used}" for user, used in INCLUDES if user.parts[0] == "probes-core"
                          and {folder(user), folder(used)} & READING and {folder(user), folder(used)} & RECORDING], [])


if __name__ == "__main__":
    unittest.main()
