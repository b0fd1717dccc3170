"""What every command does beyond Typer: help from the parts, and no option silently overruled."""

from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from typer.core import TyperCommand

from jointomics.described import Described
from jointomics.errors import InputError

CATALOGUES = {
    "{methods}": ("engine.gene_weights", "JOINT_METHODS"),
    "{corrections}": ("corrections.catalogue", "CORRECTIONS"),
    "{corrections without a test side}": ("corrections.catalogue", "WITHOUT_TEST_SIDE"),
    "{classifiers}": ("analyses.classify.classifiers.catalogue", "CLASSIFIERS"),
    "{learners}": ("learners.catalogue", "LEARNERS"),
    "{selectors}": ("learners.catalogue", "SELECTORS"),
}
"""Placeholders for an option's help. Importing a catalogue is slow, so it waits until the help is shown."""


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        parameter: Any
        for parameter in self.params:
            for placeholder, (module, name) in CATALOGUES.items():
                if placeholder in (parameter.help or ""):
                    catalogue = getattr(import_module(f"jointomics.{module}"), name)
                    parameter.help = parameter.help.replace(placeholder, _listed(catalogue))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # which is how the shell asks for completions
            _, _, in_order = self.make_parser(ctx).parse_args(list(args))
            for parameter, times in Counter(in_order).items():
                if times > 1 and not parameter.multiple and not getattr(parameter, "is_flag", False):
                    raise InputError(f"{parameter.opts[0]} takes one value, but is given {times} times. Keep one.")
        return super().parse_args(ctx, args)


def _listed(catalogue: Mapping[str, Described]) -> str:
    return ", ".join(f"{name} ({member.help})" if member.help else name for name, member in catalogue.items())
