#!/usr/bin/python3
"""Runs the commands, and compiles the code, that README.md and docs/ show.

A lesson runs in an empty directory, after scenes/common.sh and its own scene, if it has one. A scene
makes what the reader is taken to have, plants the problem that a recipe finds, and defines `verify`
to see that it was found. Name lessons on the command line to run only those.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pages import broken_links, commands_of, lessons_of

HERE = Path(__file__).resolve().parent
SOURCE = Path(os.environ["PROBESD_SOURCE_DIR"])
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
SKIPPED = 77
TIMEOUT_S = 600

# These need kprobes and function_graph, which not every machine's kernel has.
IN_A_GUEST = {"debug-a-driver-path"}
# Their scenes keep CPUs or disks busy, or need them quiet, so they take turns.
RECIPES = {lesson.name for lesson in lessons_of(SOURCE / "docs/recipes.md")}

RUN_ELSEWHERE = {
    r"^\./quickstart ": ".ci/run begins with it",
    r"^(autoreconf|dpkg-buildpackage) ": "packaging/check-installs does so",
    r"^sudo (apt|usermod) ": "it changes the machine",
    r"(^| )(perfetto|traced|traced_relay|trace_processor_shell|--traced) ": "tests/live/traced does so",
    r" make -C build bench": "it is the benchmark",
    r" --top$": "tests/live/analysis does so, in a terminal",
}
SUFFIXES = {"c": "c", "json": "json", "pbtxt": "pbtxt", "textproto": "pbtxt", "protobuf": "pbtxt"}
ONLY_SHOWN = {"", "text", "ini"}

# The machine's own daemon, and the journal of other runs, are out of sight in here.
PRIVATELY = ["unshare", "--mount", "sh", "-ec", """
    mount -t tmpfs tmpfs /run
    grep -qw tracefs /proc/self/mounts || mount -t tracefs nodev /sys/kernel/tracing
    exec "$@" """, "sh"]
# --off-cpu, which several recipes use, is refused in an inner pid namespace.
FIRST_PID_NAMESPACE = "pid:[4026531836]"
CAN_RECORD = os.readlink("/proc/self/ns/pid") == FIRST_PID_NAMESPACE and subprocess.run(
    [*PRIVATELY, "test", "-w", "/sys/kernel/tracing/instances"], capture_output=True, check=False).returncode == 0


def runs_until_interrupted(command):
    return re.match(r"sudo probes(d|ctl record)\b", command) and not re.search(
        r" (-t|--|--detach|--dry-run|--print-\w+|--list-\w+|--reset|--replay)( |$)|&$", command)


def shell_for_commands(block):
    for command in commands_of(block):
        quoted = shlex.quote(command)
        reason = next((why for what, why in RUN_ELSEWHERE.items() if re.search(what, command)), None)
        if reason:
            yield f"echo NOT RUN: {quoted} {shlex.quote(f'({reason})')}"
        else:
            yield f"{'interrupt' if runs_until_interrupted(command) else 'follow'} {quoted}"


def shell_for_file(lesson, block):
    """Saves it under the name that the text after it uses, and checks it."""
    suffix = SUFFIXES[block.language]
    named = re.search(rf"[ `]([\w-]+\.{suffix})\b", lesson.text.partition(block.text)[2])
    is_fragment = suffix == "c" and "#include" not in block.text
    name = named[1] if named and not is_fragment else f"example.{suffix}"
    yield f"printf %s {shlex.quote(block.text)} >{name}"
    if suffix != "c":
        yield f"follow 'probesd -c {name} --print-config >/dev/null'"
    else:
        yield f"compile_{'fragment' if is_fragment else 'file'} {name}"


def script_of(lesson):
    scene = HERE / "scenes" / f"{lesson.name}.sh"
    lines = [(HERE / "scenes/common.sh").read_text()]
    if scene.exists() or lesson.name in RECIPES:
        lines.append(scene.read_text())
    for block in lesson.blocks:
        lines.append(f"echo == {block.place}")
        if block.language == "sh":
            lines += shell_for_commands(block)
        elif block.language == "sql":
            lines.append(f"query {shlex.quote(block.text)}")
        elif block.language not in ONLY_SHOWN:
            lines += shell_for_file(lesson, block)
    return "\n".join([*lines, "verify", ""])


def follow(lesson):
    """Returns whether it went well, and what to print."""
    if lesson.name in IN_A_GUEST:
        shell = [SOURCE / "tests/slow/guest/boot", "6.12"]
    elif CAN_RECORD:
        shell = [*PRIVATELY, "bash", "-euo", "pipefail"]
    elif any(block.language == "sh" and re.search(r"^sudo probes", block.text, re.M)
             for block in lesson.blocks):
        return True, f"SKIP: {lesson.name}: its commands need root and tracefs, outside a pid namespace"
    else:
        shell = ["bash", "-euo", "pipefail"]
    with tempfile.TemporaryDirectory(prefix="probesd-test-") as work, tempfile.TemporaryFile() as log:
        Path(work, "lesson.sh").write_text(script_of(lesson))
        Path(work, "home").mkdir()
        status = subprocess.run(["timeout", str(TIMEOUT_S), *shell, f"{work}/lesson.sh"],
                                cwd=f"{work}/home", stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                check=False).returncode
        log.seek(0)
        output = log.read().decode(errors="replace")
    if status not in (0, SKIPPED):
        return False, f"FAIL: {lesson.name}, with status {status}\n{output}"
    notes = re.findall(r"^(?:SKIP|NOT RUN): .*", output, re.M)
    passed = [] if status else [f"ok: {lesson.name}{', in a guest' * (lesson.name in IN_A_GUEST)}"]
    return True, "\n".join(passed + ([output] if len(sys.argv) > 1 else notes))


def main():
    os.umask(0o022)
    lessons = [lesson for page in PAGES for lesson in lessons_of(page)
               if any(block.language not in ONLY_SHOWN for block in lesson.blocks)
               and (lesson.name in sys.argv[1:] or len(sys.argv) == 1)]
    with ThreadPoolExecutor(len(lessons)) as together:
        in_guests = together.map(follow, [lesson for lesson in lessons if lesson.name in IN_A_GUEST])
        results = [*together.map(follow, [lesson for lesson in lessons if lesson.name not in RECIPES]),
                   *(follow(lesson) for lesson in lessons if lesson.name in RECIPES - IN_A_GUEST),
                   *in_guests]
    results += [(False, f"FAIL: a broken link in {link}") for page in PAGES for link in broken_links(page)]
    print(*(report for _, report in results), sep="\n")
    return 0 if all(went_well for went_well, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main())
