#!/usr/bin/python3
"""The manual pages and the completion, against the flags and commands that the programs take."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BINDIR = Path(os.environ["PROBESD_BINDIR"])
SHARE = BINDIR.parent / "share"
SOURCE = Path(os.environ["PROBESD_SOURCE_DIR"])
CORE_CODE = "".join(path.read_text() for path in sorted(SOURCE.glob("probes-core/tools/*/*.[ch]")))
# The name, letter and argument of each struct flag.
TABLES = {("json", "", "NULL")} | set(re.findall(r"""\{[\s\\]*"([a-z-]+)",\s*(?:0|'(\w)'),\s*(NULL|"[^"]*"),""", CORE_CODE))
ENVIRONMENT = os.environ | {"PATH": f"{BINDIR}:{os.environ['PATH']}", "LC_ALL": "C"}

# Splits the line as readline does, and prints what the registered function offers.
COMPLETE = r"""
. /usr/share/bash-completion/bash_completion
COMP_LINE=$1 COMP_POINT=${#1}
read -ra COMP_WORDS <<<"$(sed 's/[:=]/ & /g' <<<"$1")"
[[ $1 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
. "$2/bash-completion/completions/${COMP_WORDS[0]}"
read -r _ _ function _ < <(complete -p "${COMP_WORDS[0]}")
$function
((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}"
"""


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, check=False, env=ENVIRONMENT,
                          stdin=subprocess.DEVNULL, **options)


def complete(line):
    return set(run("bash", "-c", COMPLETE, "bash", line, SHARE).stdout.splitlines())


@functools.cache
def verbs():
    return set(re.findall(r"^  ([a-z]+) ", run("probesctl", "--help").stdout, re.M))


def commands():
    return ["probesd", *(f"probesctl {verb}" for verb in sorted(verbs()))]


@functools.cache
def flags_of(command):
    """Tries every flag of the source's tables, since --help may leave some out."""
    def takes(flag):
        # The parser stops at the last word, before anything is done.
        refusal = run(*command.split(), flag, "--stop-here", "--stop-here").stderr
        return not re.search(f"unknown option {flag}(?![\\w-])", refusal)

    taken = {(name, letter) for name, letter, _ in TABLES if takes("--" + name)}
    explained = run(*command.split(), "--help-all" if takes("--help-all") else "--help").stdout
    flags = set()
    for name, letter in taken:
        is_abbreviation = any(other != name and other.startswith(name) for other, _ in taken)
        has_own_letter = letter and [other for _, other in taken].count(letter) == 1 and takes("-" + letter)
        if not is_abbreviation or has_own_letter or re.search(f"--{name}(?![\\w-])", explained):
            flags.add("--" + name)
            if letter and takes("-" + letter):
                flags.add("-" + letter)
    return flags


def page(name):
    return SHARE / "man" / f"man{name[-1]}" / name


def flags_in(name):
    """Those that have a paragraph of their own."""
    tags = re.findall(r"^\.TP\n(.*)", page(name).read_text(), re.M)
    return {flag.replace("\\", "") for tag in tags for flag in re.findall(r"(?<= )\\-[\w\\-]+", tag)}


class ManualPages(unittest.TestCase):
    def test_probesd_has_every_flag_and_no_other(self):
        self.assertLessEqual({"-e", "--graph", "--help-all"}, flags_of("probesd"))
        self.assertEqual(flags_in("probesd.1"), flags_of("probesd"))

    def test_probesctl_has_every_flag_and_no_other(self):
        shared = flags_of("probesctl record") & flags_of("probesd")
        own = set().union(*(flags_of(f"probesctl {verb}") for verb in verbs() - {"record"}))
        self.assertEqual(flags_in("probesctl.1"), own | (flags_of("probesctl record") - shared))

    def test_probesctl_has_every_command(self):
        self.assertEqual(set(re.findall(r"^\.SS (\w+)", page("probesctl.1").read_text(), re.M)), verbs())

    def test_every_preset_and_source_is_named(self):
        for preset in SHARE.glob("probesd/presets/*.json"):
            self.assertRegex(page("probesd.1").read_text(), rf"\n\.BR? {preset.stem}\b")
        sources = re.findall(r"^(\w+\.\w+):", run("probesd", "--list-plugins").stdout, re.M)
        self.assertEqual(set(re.findall(r"^\.SS (\w+\.\w+)$", page("probesd-config.5").read_text(), re.M)),
                         set(sources))

    def test_every_key_is_explained(self):
        def keys_of(schema, prefix=""):
            for name, key in schema.get("items", schema).get("properties", {}).items():
                if "$ref" not in key and not key.get("description", "").startswith(("Not supported", "No effect")):
                    yield prefix + name, key
                    yield from keys_of(key, f"{prefix}{name}.") if name != "data_sources" else ()

        schema = json.loads(run("probesd", "--print-schema").stdout)
        sections = page("probesd-config.5").read_text().replace("\\-", "-").split("\n.SS ")
        for title, part in [("The session", schema), *schema["definitions"].items()]:
            section = next(text for text in sections if text.startswith(title + "\n"))
            for name, key in keys_of(part):
                if name not in ("name", "target_buffer", "target_buffer_name"):
                    is_group = "properties" in key.get("items", key)
                    self.assertTrue(is_group or "description" in key, f"{title}: {name} has no help")
                    self.assertIn(f"\n.B {name}\n\\&{key.get('description', '')}", section)

    def test_every_report_is_explained(self):
        kinds = re.findall(r"^  ([a-z]+) ", run("probesctl", "report", "--help").stdout, re.M)
        self.assertIn("cpu", kinds)
        for kind in kinds:
            self.assertIn(f".TP\n.B {kind}\n", page("probesctl.1").read_text())

    def test_configuration_is_valid(self):
        example = re.search(r"^\.EX\n(.*)^\.EE", page("probesd-config.5").read_text(), re.M | re.S)[1]
        subprocess.run([BINDIR / "probesd", "-c", "-", "--print-config"], input=example, text=True,
                       check=True, stdout=subprocess.DEVNULL)

    def test_groff_has_no_complaint(self):
        for name in "probesd.1", "probesctl.1", "probesd-config.5":
            result = run("groff", "-man", "-Tutf8", "-ww", "-z", page(name))
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertNotRegex(page(name).read_text(), r"@\w+@")


class Completion(unittest.TestCase):
    def setUp(self):
        os.chdir(tempfile.mkdtemp(prefix="probesd-test-"))
        self.addCleanup(shutil.rmtree, os.getcwd())

    def test_every_flag_and_no_other(self):
        for command in commands():
            with self.subTest(command):
                self.assertEqual(complete(command + " -"), flags_of(command))

    def test_no_flag_is_offered_as_a_value(self):
        valued = {"--" + name for name, _, argument in TABLES if argument != "NULL"}
        self.assertIn("--max-memory", valued)
        cases = re.search(r"^_probesd_flag_value.*?^}", (SHARE / "bash-completion/completions/probesd")
                          .read_text(), re.M | re.S)[0]
        self.assertEqual(valued - set(re.findall(r"--[\w-]+", cases)), set())
        self.assertEqual(complete("probesd --time --v"), set())

    def test_commands(self):
        self.assertEqual(complete("probesctl "), verbs())
        self.assertEqual(complete("probesctl --socket x st"), {"start", "stop"})

    def test_reports(self):
        self.assertEqual(complete("probesctl report "), set(re.findall(r"^  ([a-z]+) ", run("probesctl", "report", "--help").stdout, re.M)))

    def test_words_are_those_that_a_flag_takes(self):
        for line in "probesctl report --by", "probesctl flame --format", "probesd --compress":
            words = re.search(r" takes (.*), not ", run(*line.split(), "?").stderr)[1]
            self.assertEqual(complete(line + " "), set(re.split(", | or ", words)))

    def test_presets(self):
        self.assertEqual(complete("probesd --preset "),
                         {path.stem for path in SOURCE.glob("schemas/presets/*.json")})
        self.assertEqual(complete("probesctl record --preset=st"), {"stall"})
        self.assertEqual(complete("probesd --preset why,n"), {"why,net"})

    def test_categories(self):
        code = (SOURCE / "ftrace-plugin/config/selection.c").read_text()
        self.assertEqual(complete("probesd -a "), set(re.findall(r'^    \{"(\w+)", "', code, re.M)))

    def test_events(self):
        self.assertEqual(complete("probesd -e raw_"), {"raw_syscalls/"})
        self.assertEqual(complete("probesd -e sched/sched_swi"), {"sched/sched_switch"})
        self.assertEqual(complete("probesd -e sched:sched_swi"), {"sched_switch"})
        self.assertEqual(complete("probesctl record -e irq,sched_swi"), {"irq,sched_switch"})

    def test_events_are_the_kernels_for_root(self):
        def with_tracefs(*words):
            return run("unshare", "--mount", "sh", "-c",
                       'mount -t tracefs nodev /sys/kernel/tracing; exec "$@"', "sh", *words)

        events = with_tracefs("probesd", "--list-events", "sched/*").stdout
        if not events:
            print("SKIP: completing this kernel's events needs root and tracefs")
            return
        offered = with_tracefs("bash", "-c", COMPLETE, "bash", "probesd -e sched/", SHARE).stdout
        self.assertEqual(set(offered.split()), set(events.split()))

    def test_files_and_the_traced_command(self):
        Path("mine.pftrace").touch()
        self.assertEqual(complete("probesctl summary mi"), {"mine.pftrace"})
        self.assertIn("probesctl", complete("probesd -t 1s -- probesc"))

    def test_session_names_stay_text(self):
        with subprocess.Popen([BINDIR / "probesd", "--listen", "sock"], stderr=subprocess.PIPE) as daemon:
            try:
                self.assertIn(b"listening", daemon.stderr.readline())
                Path("c.json").write_text('{"data_sources": [{"config": {"name": "linux.system_info"}}]}')
                for name in "flight", "a b$(touch x)":
                    run("probesctl", "--socket", "sock", "record", "-c", "c.json", "--detach", "--name", name)
                self.assertEqual(complete("probesctl --socket sock stop "), {"flight", r"a\ b\$\(touch\ x\)"})
                self.assertEqual(complete("probesctl trigger --socket=sock any f"), {"flight"})
                self.assertFalse(Path("x").exists())
            finally:
                daemon.terminate()


if __name__ == "__main__":
    unittest.main()
