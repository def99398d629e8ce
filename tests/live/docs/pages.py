"""The fenced blocks of the manual, grouped into lessons that a reader follows from top to bottom."""

import re
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Block:
    language: str
    text: str
    place: str  # page:line


@dataclass
class Lesson:
    name: str
    text: str = ""
    blocks: list = field(default_factory=list)


def slug(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).strip().replace(" ", "-")


def lessons_of(path: Path):
    """Each recipe stands alone; any other page is one lesson."""
    lessons = [Lesson(path.stem.lower())]
    block = None
    for number, line in enumerate(path.read_text().splitlines(keepends=True), 1):
        if line.lstrip().startswith("```"):
            block = None if block else Block(line.strip().strip("`"), "", f"{path.name}:{number}")
            if block:
                lessons[-1].blocks.append(block)
        elif block:
            block.text += line
        elif line.startswith("## ") and path.stem == "recipes":
            lessons.append(Lesson(slug(line[3:])))
        lessons[-1].text += line
    return [lesson for lesson in lessons if lesson.blocks]


def commands_of(block):
    """A command goes on after a backslash or a pipe, and to the end of a quotation."""
    commands = []
    pending = ""
    for line in block.text.splitlines(keepends=True):
        pending += line
        command = re.sub(r"(^|\s+)# .*", "", pending).strip()
        if command.endswith(("\\", "|", "&&")) or command.count("'") % 2:
            continue
        commands += [command] if command else []
        pending = ""
    assert not pending, f"{block.place}: an unfinished command"
    return commands


def broken_links(path: Path):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", path.read_text()):
        page = path.parent / target if target else path
        if not page.exists() or anchor and anchor not in map(
                slug, re.findall(r"^#+ (.*)", page.read_text(), re.M)):
            yield f"{path.name}: {target}#{anchor}"
