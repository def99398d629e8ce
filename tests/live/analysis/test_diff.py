#!/usr/bin/python3 -B
"""diff on real recordings."""

import json

from recording_case import RecordingCase, main


class Diff(RecordingCase):
    def changes(self, before, after):
        program = self.build("steady.c")
        for name, arguments in (("before", before), ("after", after)):
            self.record("-F", "--profile", "--", "chrt", "-f", "1", program, *arguments, output=name)
        return json.loads(self.probesctl("diff", "--json", "before", "after"))["changes"]

    def test_a_slower_function_comes_first(self):
        self.assertRegex(self.changes(("100", "1"), ("100", "8"))[0]["what"], "^parse")

    def test_a_longer_run_is_no_change(self):
        self.assertEqual([each for each in self.changes(("60", "2"), ("150", "2")) if each["report"] == "cpu"], [])


if __name__ == "__main__":
    main()
