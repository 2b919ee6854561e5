"""Makes a command-line option of every field of `Settings`."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click
from msgspec import inspect

from export.settings import USUAL_FOLDS, Settings, override

Command = TypeVar("Command", bound=Callable[..., Any])

_METAVARS = {inspect.IntType: "N", inspect.FloatType: "X", inspect.StrType: "TEXT", inspect.VarTupleType: "A,B,..."}


def _fields() -> dict[str, tuple[inspect.Type, str]]:
    """Each setting's type and help text."""
    struct = inspect.type_info(Settings)
    assert isinstance(struct, inspect.StructType)
    return {
        field.name: (field.type.type, (field.type.extra_json_schema or {})["description"])
        for field in struct.fields
        if isinstance(field.type, inspect.Metadata)
    }


def _flag(name: str) -> str:
    return name.replace("_", "-")


def settings_options(command: Command) -> Command:
    """An option that is not given arrives as None."""
    for name, (kind, text) in reversed(_fields().items()):
        flag = _flag(name)
        if isinstance(kind, inspect.BoolType):
            option = click.option(f"--{flag}/--no-{flag}", default=None, help=text)
        elif isinstance(kind, inspect.LiteralType):
            option = click.option(f"--{flag}", type=click.Choice(kind.values), help=text)
        elif name == "cross_validate":
            option = click.option(f"--{flag}", is_flag=False, flag_value=str(USUAL_FOLDS), metavar="[N]", help=text)
        else:
            option = click.option(f"--{flag}", metavar=_METAVARS[type(kind)], help=text)
        command = option(command)
    return command


def apply_options(settings: Settings, options: Mapping[str, Any]) -> Settings:
    for name in _fields():
        if (value := options.get(name)) is not None:
            settings = override(settings, {name: value}, f"--{_flag(name)} {value}")
    return settings
