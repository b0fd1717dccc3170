"""Random streams named by what they are for, so that order and worker never matter."""

import hashlib
from dataclasses import dataclass

import numpy as np

LARGEST_SEED = 2**63 - 1


@dataclass(frozen=True)
class Seed:
    """The user's seed and a path of names, such as ``Seed(0).child("folds", "GSE1992", 3)``."""

    root: int
    path: tuple[str, ...] = ()

    def child(self, *names: object) -> Seed:
        return Seed(self.root, (*self.path, *map(str, names)))

    def integer(self) -> int:
        """A 32-bit seed, for libraries that take ``random_state``."""
        return self._entropy() % 2**32

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self._entropy())

    def _entropy(self) -> int:
        text = repr((int(self.root), self.path)).encode()
        return int.from_bytes(hashlib.blake2b(text, digest_size=16).digest())
