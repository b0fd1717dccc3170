"""Signatures as JSON. Whatever a release has written, every later release must read."""

import json
from typing import Any

import numpy as np
import pandas as pd

import jointomics
from jointomics.analyses.validate.signature import Signature
from jointomics.arrays import Floats
from jointomics.corrections.scaled import Moments
from jointomics.engine.gene_weights import JOINT_METHODS, MetaAnalysis
from jointomics.errors import InputError
from jointomics.io.atomic import PathLike, replacing_file
from jointomics.io.files import user_path

KIND = "jointomics signature"
FORMAT = 1
MOST_MEGABYTES = 200


def write_signature(signature: Signature, file: PathLike) -> None:
    target = signature.target
    record = {
        "kind": KIND,
        "format": FORMAT,
        "jointomics": jointomics.__version__,
        "method": signature.method,
        "training": signature.training,
        "cut": signature.cut,
        "genes": signature.genes.tolist(),
        "weights": signature.weights.tolist(),
        "p": signature.p.tolist(),
        "means": signature.means.tolist(),
        "scaling_genes": signature.scaling_genes.tolist(),
        "target": target
        and {"n": int(target.n.max()), "mean": target.mean.tolist(), "squares": target.squares.tolist()},
    }
    with replacing_file(file) as scratch:
        scratch.write_text(json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False) + "\n", encoding="utf-8")


def read_signature(file: PathLike) -> Signature:
    """Read what ``jointomics fit`` or ``Signature.save`` wrote."""
    path = user_path(file)
    try:
        with path.open("rb") as stream:
            contents = stream.read(MOST_MEGABYTES * 10**6 + 1)
        if len(contents) > MOST_MEGABYTES * 10**6:
            raise ValueError(f"it is over the limit of {MOST_MEGABYTES} MB")
        record = json.loads(contents)
        if not isinstance(record, dict) or not isinstance(record.get("format"), int):
            raise ValueError("it has no format number")
        if record["format"] > FORMAT:
            raise InputError(
                f"{path} is a signature of format {record['format']}, and jointomics {jointomics.__version__} reads "
                f"formats up to {FORMAT}. Upgrade jointomics."
            )
        return _signature(record)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the signature {path}: {error.strerror}. Check the path.") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a whole signature file: {cause}. Make one with jointomics fit.") from error


def _signature(record: dict[str, Any]) -> Signature:
    method, genes, scaling_genes = record["method"], _names(record, "genes"), _names(record, "scaling_genes")
    if record["kind"] != KIND or record["format"] < 1 or method not in JOINT_METHODS:
        raise ValueError("its kind, format or method is unknown")
    if not (scaling_genes.is_monotonic_increasing and genes.isin(scaling_genes).all()):
        raise ValueError("its scaling_genes are not sorted, or do not include its genes")
    target = None
    if method.startswith("combat"):
        mean, squares = (_numbers(record["target"], name, len(scaling_genes)) for name in ("mean", "squares"))
        target = Moments(np.full(len(mean), int(_numbers(record["target"], "n"))), mean, squares)
        if (target.n < 2).any() or (squares < 0).any():
            raise ValueError("its target is impossible")
    weights, p, means = (_numbers(record, name, len(genes)) for name in ("weights", "p", "means"))
    cut = None if method == MetaAnalysis.name else float(_numbers(record, "cut"))
    return Signature(method, genes, weights, p, means, cut, scaling_genes, target, dict(record["training"]))


def _names(record: dict[str, Any], key: str) -> pd.Index:
    names = pd.Index(record[key], dtype=object)
    if names.inferred_type != "string" or names.has_duplicates:
        raise ValueError(f"its {key} are not distinct names")
    return names


def _numbers(record: dict[str, Any], key: str, *shape: int) -> Floats:
    values = np.array(record[key], np.float64)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"its {key} should be {f'{shape[0]} finite numbers' if shape else 'a finite number'}")
    return values
