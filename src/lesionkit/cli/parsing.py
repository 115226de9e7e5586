"""Makes a Click command of a function, whose annotations describe its arguments and options.

Typer does the same, but loading it takes longer than the whole of a short run.
"""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

_INTERRUPTED = 130


@dataclass(frozen=True, eq=False, kw_only=True)
class Argument:
    """`min` and `max` limit a number. The last three say what a path may be."""

    help: str = ""
    metavar: str | None = None
    min: float | None = None
    max: float | None = None
    exists: bool = False
    file_okay: bool = True
    dir_okay: bool = True


class Option(Argument):
    """With no flags it is named after its parameter, and a bool is also given a --no- form."""

    def __init__(self, *flags: str, **settings: Any) -> None:
        super().__init__(**settings)
        self.flags = flags


class Commands(click.Group):
    """Takes each command's function as "module:name", and imports only the one that is run."""

    def __init__(self, help: str, *functions: str) -> None:
        settings = {"help_option_names": ["-h", "--help"], "show_default": True}
        super().__init__(help=help, context_settings=settings)
        places = (function.split(":") for function in functions)
        self._places = {name.replace("_", "-"): (module, name) for module, name in places}
        # Click suggests from these when a command is misspelt.
        self.commands = {name: click.Command(name) for name in self._places}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._places:
            return None
        module, name = self._places[cmd_name]
        return _Command(getattr(importlib.import_module(module), name))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would give 1, which means that some cases failed
            ctx.exit(_INTERRUPTED)


class _Command(click.Command):
    def __init__(self, function: Callable[..., None]) -> None:
        parameters = inspect.signature(function).parameters.values()
        super().__init__(
            function.__name__.replace("_", "-"),
            callback=function,
            params=list(map(_parameter, parameters)),
            help=inspect.getdoc(function),
        )

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        arguments = [each for each in self.params if isinstance(each, _Argument)]
        if arguments:
            with formatter.section("Arguments"):
                formatter.write_dl([(each.human_readable_name, each.about) for each in arguments])


class _Argument(click.Argument):
    about = ""


def _parameter(parameter: inspect.Parameter) -> click.Parameter:
    kind, about = parameter.annotation, Option()
    if get_origin(kind) is Annotated:
        kind, about = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    is_list = get_origin(kind) is list
    settings: dict[str, Any] = {"metavar": about.metavar}
    settings["type"] = _type(get_args(kind)[0] if is_list else kind, about)
    settings["required"] = parameter.default is parameter.empty
    if parameter.default not in (parameter.empty, None):
        settings["default"] = parameter.default
    if is_list:
        settings["callback"] = lambda context, _, values: list(values) or None

    if not isinstance(about, Option):
        argument = _Argument([parameter.name], nargs=-1 if is_list else 1, **settings)
        argument.about = about.help
        return argument
    name = parameter.name.replace("_", "-")
    flags = about.flags or [f"--{name}/--no-{name}" if kind is bool else f"--{name}"]
    if kind is bool:
        settings["is_flag"] = True
    return click.Option([*flags, parameter.name], help=about.help, multiple=is_list, **settings)


def _type(kind: Any, about: Argument) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if kind is Path:
        return click.Path(
            about.exists, about.file_okay, about.dir_okay, readable=False, path_type=Path
        )
    if about.min is None and about.max is None:
        return kind
    limited: Any = click.IntRange if kind is int else click.FloatRange
    return limited(about.min, about.max)
