"""Fill the reference tables in docs/ from pydantic models. With --check, only say which are stale.

A block runs from `<!-- reference: MODULE.MODEL -->` to `<!-- end -->`, each on a line of its own.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"^(<!-- reference: ([\w.]+) -->\n).*?^(<!-- end -->)$", re.M | re.S)
_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "boolean"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def filled(page: str) -> str:
    return _BLOCK.sub(lambda block: block[1] + table(resolve_name(block[2])) + block[3], page)


def table(model: type[BaseModel]) -> str:
    rows = [("Key", "Takes", "Default", "Meaning"), ("---",) * 4, *_rows(model)]
    return "".join(f"| {' | '.join(c.replace('|', r'&#124;') for c in row)} |\n" for row in rows)


def _rows(model: type[BaseModel]) -> Iterator[tuple[str, ...]]:
    schema = model.model_json_schema(by_alias=False)
    prefix = str(model.model_config.get("env_prefix", ""))
    for name, field in model.model_fields.items():
        key = (prefix + name).upper() if prefix else name
        takes = _takes(schema["properties"][name], schema.get("$defs", {}))
        yield f"`{key}`", takes, _default(field), field.description or ""


def _takes(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    if "$ref" in schema:
        return _takes(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        options = (option for option in schema["anyOf"] if option.get("type") != "null")
        return " or ".join(_takes(option, definitions) for option in options)
    if "enum" in schema or "const" in schema:
        return ", ".join(map(_literal, schema.get("enum") or [schema["const"]]))
    kind = schema.get("type", "anything")
    if kind == "array":
        return f"list of {_takes(schema.get('items', {}), definitions)}"
    if kind == "object":
        return "table"
    bounds = (f"{sign} {schema[key]:,.10g}" for key, sign in _BOUNDS.items() if key in schema)
    return ", ".join([_TYPES.get(kind, kind), *bounds])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    # A path, or a value that is made afresh, differs between machines: the description tells it.
    value = None if field.default_factory else field.default
    if value in (None, [], {}, ()) or isinstance(value, BaseModel | Path):
        return ""
    return _literal(value)


def _literal(value: object) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"


def main() -> int:
    check, stale = sys.argv[1:] == ["--check"], False
    for page in sorted(DOCS.rglob("*.md")):
        text = page.read_text("utf-8")
        if (fresh := filled(text)) == text:
            continue
        if check:
            stale = True
            print(f"{page.name} is out of date. Run: python scripts/reference.py")
        else:
            page.write_text(fresh, "utf-8")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
