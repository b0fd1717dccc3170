"""Print the table of docs/performance.md: ``python benchmarks/run.py [NAME ...]``, for bench_NAME.py."""

import importlib
import sys

from harness import HERE

if __name__ == "__main__":
    names = sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    print("| Job | Ours | Peer | Peer's | Ratio | Goal |\n| --- | --- | --- | --- | --- | --- |")
    for name in names:
        for row in importlib.import_module(f"bench_{name}").run():
            print(row.markdown(), flush=True)
