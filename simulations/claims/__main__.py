"""Measure the claims, keep the results in results/claims_ANALYSIS.tsv, and write the methods page's table."""

import argparse
import importlib
import pkgutil
import re
import sys
from pathlib import Path

import pandas as pd

from jointomics.io.atomic import replacing_file
from jointomics.io.result_tables import save_table
from jointomics.parallel.executor import Executor
from simulations.claims.frame import Scenario, markdown, measure

HERE = Path(__file__).parent
METHODS_PAGE = HERE.parents[1] / "docs" / "methods.md"
TABLE_IN_PAGE = re.compile(r"(?<=<!-- claims -->\n).*?(?=<!-- end of claims -->)", re.DOTALL)


def analyses() -> dict[str, list[Scenario]]:
    """The scenarios of every file here that has some."""
    names = [module.name for module in pkgutil.iter_modules([str(HERE)]) if not module.name.startswith("_")]
    modules = {name: importlib.import_module(f"{__package__}.{name}") for name in names}
    return {name: module.SCENARIOS for name, module in modules.items() if hasattr(module, "SCENARIOS")}


def keep(rows: pd.DataFrame, file: Path, scenarios: list[Scenario]) -> None:
    """Replace one scenario's rows in the file, and drop those of scenarios that no longer exist."""
    if file.exists():
        earlier = pd.read_csv(file, sep="\t")
        rows = pd.concat([earlier[~earlier.scenario.isin(rows.scenario)], rows])
    ordered = pd.concat([rows[rows.scenario == scenario.name] for scenario in scenarios])
    save_table(ordered.round({"measured": 4, "mcse": 4}), file, [])


def write_page(folder: Path) -> None:
    files = sorted(folder.glob("claims_*.tsv"))
    table = markdown((file.stem.removeprefix("claims_"), pd.read_csv(file, sep="\t")) for file in files)
    page = TABLE_IN_PAGE.sub(lambda _: f"\n{table}\n\n", METHODS_PAGE.read_text(encoding="utf-8"))
    with replacing_file(METHODS_PAGE, []) as scratch:
        scratch.write_text(page, encoding="utf-8")


def main() -> int:
    known = analyses()
    parser = argparse.ArgumentParser(prog="python -m simulations.claims", description=__doc__)
    parser.add_argument("--analysis", action="append", choices=list(known), help="repeatable; default: all")
    parser.add_argument("--scenario", default="", help="only those whose name matches this regular expression")
    parser.add_argument("--replicates", type=int, help="default: each scenario's own number")
    parser.add_argument("--out", type=Path, default=HERE.parent / "results", help="a folder")
    parser.add_argument("--jobs", type=int, help="local workers; default: all cores")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    parser.add_argument("--page", action="store_true", help="simulate nothing: write the methods page's table")
    options = parser.parse_args()
    if options.page:
        write_page(options.out)
        return 0

    executor = Executor(options.jobs, options.scheduler, progress=True)
    all_hold = True
    for analysis in options.analysis or known:
        for scenario in known[analysis]:
            if re.search(options.scenario, scenario.name):
                rows = measure(scenario, options.replicates, executor)
                keep(rows, options.out / f"claims_{analysis}.tsv", known[analysis])
                shown = rows.drop(columns="scenario").round(3).to_string(index=False)
                print(f"\n{analysis}: {scenario.name}\n{shown}", flush=True)
                all_hold &= bool(rows.holds.all())
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
