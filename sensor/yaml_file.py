"""Reads a YAML file strictly, and within limits."""

from pathlib import Path
from typing import Any

import yaml

from sensor.diagnostics import printable
from sensor.errors import InputError

MAX_BYTES = 4 << 20
MAX_DEPTH = 16
QUOTED_BYTES = 60
#: Counts what an alias stands for each time that it is used, so a small file cannot expand without end.
MAX_VALUES = 500_000


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:  # YAML would keep the last one and lose the rest in silence
                    raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        return str(node.value)

    def construct_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads 022 as octal and 2001:0:0:0:0:0:0:1 in base 60. Nobody means either."""
        digits = node.value.replace("_", "")
        return int(digits) if digits.lstrip("+-").isdecimal() and len(digits) < 100 else str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_text)


def read_yaml(path: Path) -> Any:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        _check_size(data)
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}: {_explain(error, data)}") from error
    except (yaml.YAMLError, ValueError, KeyError) as error:  # the last two come from explicit tags such as !!float
        raise InputError(f"{path}: not valid YAML in UTF-8: {str(error).splitlines()[0]}") from error


def _explain(error: yaml.MarkedYAMLError, data: bytes) -> str:
    """Quotes the line, which shows a tab or a no-break space for what it is."""
    cause = printable(f"{error.problem} {error.context or ''}".rstrip())
    mark = error.context_mark if isinstance(error, yaml.scanner.ScannerError) else None
    if not (mark := mark or error.problem_mark):
        return cause
    line = b"".join(data.splitlines()[mark.line : mark.line + 1])[:QUOTED_BYTES].decode(errors="replace")
    return f"line {mark.line + 1}: {cause}" + (f": {line!r}" if line else "")


def _check_size(data: bytes) -> None:
    """Walks the parser's events, which takes no memory and no recursion."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(data, _Loader):
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        if len(opened) > MAX_DEPTH or values > MAX_VALUES:
            problem = f"past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]
