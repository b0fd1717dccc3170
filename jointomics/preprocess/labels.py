"""Column names and categories, which people type in any letter case and with stray spaces."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from jointomics.arrays import holds_text
from jointomics.errors import InputError, some

# Standard abbreviations. They count only in a column that holds nothing else, where "m" cannot mean "medium".
_VOCABULARIES = (
    {"male": ("m", "male", "man"), "female": ("f", "female", "woman")},
    {"positive": ("p", "pos", "positive", "+", "+ve"), "negative": ("n", "neg", "negative", "-", "-ve")},
    {"yes": ("y", "yes"), "no": ("n", "no")},
)
_JOINER_OF_WORDS = re.compile(r"(?<=[a-z])[ _.-](?=[a-z]{2})")


def folded(label: object) -> str:
    """Without what typing adds: letter case, stray spaces, full-width letters and a closing full stop."""
    text = str(label)
    if text.isascii() and text.isalnum():  # as most gene names are, of which there are many
        return text.lower()
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold().removesuffix(".")


def without_digits(name: str) -> str:
    """Equal for the names of one series, such as GSM9 and GSM10."""
    return re.sub(r"\d+", "0", name)


def value_name(value: Any) -> str:
    """A clinical value as text, with 2.0 as "2" and true as "1"."""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return str(value)


def value_key(value: Any) -> str:
    """Equal for the spellings of one value in a table and in the study file."""
    text = folded(value_name(value))
    try:
        return value_name(float(text))
    except ValueError:
        return {"true": "1", "false": "0"}.get(text, text)


def suggestion(name: str, choices: Iterable[str]) -> str:
    spellings = {folded(choice): choice for choice in choices}
    close = difflib.get_close_matches(folded(name), spellings, 1, 0.7)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def find_label(name: str, labels: Iterable[str]) -> str | None:
    """The label as it is spelled among ``labels``, if it is there."""
    key = folded(name)
    alike = [label for label in labels if folded(label) == key]
    found = [label for label in alike if label == name] or alike
    if len(found) > 1:
        raise InputError(f"several columns are called {some(found)}. Rename all but the one to use.")
    return found[0] if found else None


def require_column(name: str, columns: Iterable[str], key: str) -> str:
    columns = list(columns)
    found = find_label(name, columns)
    if found is None:
        raise InputError(
            f"there is no column {name!r} for the key {key}.{suggestion(name, columns)} "
            f"The columns are {some(columns, 20)}."
        )
    return found


def common_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each label to the most frequent of its spellings; among equals, to the last in the alphabet."""
    counts = Counter(labels)
    keys = {label: folded(label) for label in sorted(counts, key=lambda label: (counts[label], label))}
    best = {key: label for label, key in keys.items()}
    return {label: " ".join(best[key].split()) for label, key in keys.items()}


def category_meanings(labels: Sequence[str]) -> dict[str, str]:
    """Equal for standard abbreviations such as M and male, and for spellings such as non-smoker and Non smoker."""
    for vocabulary in _VOCABULARIES:
        meaning = {word: key for key, words in vocabulary.items() for word in words}
        if all(folded(label) in meaning for label in labels):
            return {label: meaning[folded(label)] for label in labels}
    return {label: _JOINER_OF_WORDS.sub("", folded(label)) for label in labels}


def unify_categories(tables: Sequence[pd.DataFrame]) -> list[str]:
    """Give each category one spelling in all the tables, in place. Returns the columns that changed."""
    changed = []
    for name in sorted({name for table in tables for name, column in table.items() if holds_text(column)}):
        having = [table for table in tables if name in table and holds_text(table[name])]
        spellings = common_spellings(cell for table in having for cell in table[name].tolist() if isinstance(cell, str))
        if any(label != spelling for label, spelling in spellings.items()):
            changed.append(name)
            for table in having:
                table[name] = table[name].map(spellings).astype(object)
    return changed
