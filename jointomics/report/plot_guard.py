"""What a public plot says when it is given something that it cannot draw."""

import inspect
from collections.abc import Callable
from functools import wraps

from matplotlib.axes import Axes

from jointomics.engine.result import Result
from jointomics.errors import InputError
from jointomics.report.formatting import missing_table


def plot_of[**Arguments](
    *commands: str, takes: type = Result
) -> Callable[[Callable[Arguments, Axes]], Callable[Arguments, Axes]]:
    """Mark a plot whose first argument is what one of ``commands`` gives: a ``Result``, unless it ``takes`` another."""

    def guard(plot: Callable[Arguments, Axes]) -> Callable[Arguments, Axes]:
        signature = inspect.signature(plot)

        @wraps(plot)
        def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> Axes:
            given = next(iter(signature.bind(*arguments, **options).arguments.values()))
            analysis = given.analysis if isinstance(given, Result) else None
            if not isinstance(given, takes) or analysis not in (None, *commands):
                wanted = " or ".join(f"jo.{command.replace('-', '_')}" for command in commands)
                found = f"a result of {analysis}" if analysis else f"a {type(given).__name__}"
                raise InputError(f"plots.{plot.__name__} draws what {wanted} returns, but was given {found}.")
            try:
                return plot(*arguments, **options)
            except AttributeError as error:
                if analysis and error.obj is given:
                    raise InputError(missing_table(analysis, str(error.name))) from error
                raise

        return guarded

    return guard
