"""One module a command. Each has a function of its own name."""

COMMANDS = (
    "check",
    "merge",
    "meta",
    "compare",
    "validate",
    "fit",
    "score",
    "added_value",
    "classify",
    "variance",
    "simulate",
)
"""In the order of a study, as ``--help`` lists them."""
