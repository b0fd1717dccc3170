"""The ``jointomics`` program."""

import gc
import importlib
import sys
from io import TextIOWrapper
from typing import Annotated, cast

import typer

import jointomics
from jointomics.cli.command import Command
from jointomics.cli.commands import COMMANDS
from jointomics.cli.interrupt import interruptible
from jointomics.errors import InputError, NotEstimable

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,  # importing rich would double the time of --help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"jointomics {jointomics.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Batch correction, meta-analysis and honest cross-cohort validation of omics survival models.

    Try: jointomics validate example
    """


for _name in COMMANDS:
    app.command(cls=Command)(getattr(importlib.import_module(f"jointomics.cli.commands.{_name}"), _name))


def main() -> None:
    try:
        with interruptible():
            app(prog_name="jointomics")
    except (InputError, NotEstimable) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("Error: out of memory. Lower --jobs, or use fewer genes or a larger machine.", file=sys.stderr)
        sys.exit(1)


def program() -> None:
    """The process's entry. Searching the imported libraries for garbage would take a fifth of a short run."""
    gc.set_threshold(1_000_000)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        main()
    finally:
        gc.freeze()
