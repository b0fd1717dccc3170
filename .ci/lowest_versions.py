"""Print a pin at the lowest declared version of each required dependency."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path(sys.argv[1]).read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    print(requirement.replace(">=", "=="))
