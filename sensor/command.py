"""What `flowhawk` and `flowhawk-train` share as commands: how they fail, and common options."""

import errno
from pathlib import Path
from typing import Any

import click

from sensor.errors import InputError

config_option = click.option(
    "--config", "config_path", type=Path, metavar="FILE", help="[default: /etc/flowhawk/flowhawk.yaml, if it exists]"
)


class Commands(click.Group):
    """A command group that reports bad input in one line, and leaves tracebacks to bugs."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            error.ctx = None  # without its context, click prints no usage lines
            raise
        except InputError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except OSError as error:
            if error.errno == errno.EPIPE:  # as in `flowhawk flows FILE | head`; click exits quietly
                raise
            subject = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{subject}{error.strerror or error}") from error
