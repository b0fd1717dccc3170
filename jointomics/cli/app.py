"""The ``jointomics`` program."""

import gc
import importlib
import pkgutil
import sys
from typing import Annotated

import typer

import jointomics
from jointomics.cli import commands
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


for _module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def main() -> None:
    try:
        app(prog_name="jointomics")
    except (InputError, NotEstimable) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def program() -> None:
    """The process's entry. Searching the imported libraries for garbage would take a fifth of a short run."""
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()
