"""Usage: judge_schema.py SCHEMA FILE...

Prints "valid NAME" or "invalid NAME: WHY" for each JSON file, and for each whole session in a
Markdown file's json blocks.
"""

import json
import re
import sys
from pathlib import Path

from jsonschema import Draft7Validator


def sessions_in(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".md":
        return [json.loads(text)]
    blocks = re.findall(r"^```json\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [json.loads(block) for block in blocks if block[0] == "{" and '"data_sources"' in block]


schema = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
Draft7Validator.check_schema(schema)
for path in map(Path, sys.argv[2:]):
    for session in sessions_in(path):
        error = next(Draft7Validator(schema).iter_errors(session), None)
        print(f"invalid {path.name}: {error.message[:200]}" if error else f"valid {path.name}")
