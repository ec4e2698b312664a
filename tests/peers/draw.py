"""Seeded random shapes, elements and indices."""

import ml_dtypes
import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", ml_dtypes.bfloat16, "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
FLOAT8 = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
REALS = INTEGERS + FLOATS
INDEX_TYPES = ["int32", "int64"]


class Draw:
    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def integer(self, low, high):
        """Both ends included."""
        return int(self.rng.integers(low, high + 1))

    def choice(self, options):
        return options[self.integer(0, len(options) - 1)]

    def shape(self, low, high):
        """Of a rank from `low` to `high`. Now and then a dim is 0, or long."""
        shape = [
            0 if self.chance(0.04) else self.integer(1, 4)
            for _ in range(self.integer(low, high))
        ]
        if shape and self.chance(0.2):
            shape[self.integer(0, len(shape) - 1)] = self.integer(5, 70)
        return shape

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def spoiled(self, shape, probability=0.05):
        """The shape, or now and then one that is a little off."""
        shape = list(shape)
        if not self.chance(probability):
            return shape
        if not shape or self.chance(0.3):
            return [*shape, 2]
        shape[self.integer(0, len(shape) - 1)] += 1
        return shape

    def elements(self, shape, dtype):
        dtype = np.dtype(dtype)
        if dtype == object:
            words = np.array(["", "a", "bc", "é", "longer than a short string"], object)
            return np.array(words[self.rng.integers(0, 5, shape)], object)
        if dtype == bool:
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            return np.asarray(
                self.rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
            )
        values = np.asarray(self.rng.normal(size=shape) * 2)
        if dtype.kind == "c":
            # Whole parts, so that no order of operations rounds.
            imaginary = self.rng.integers(-3, 4, shape)
            return np.asarray(values.round() + 1j * imaginary, dtype)
        if self.chance(0.15):
            special = self.rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape)
            values = np.where(self.rng.random(shape) < 0.4, special, values)
        return values.astype(dtype)

    def indices(self, shape, sizes, dtype, negative=0.3, bad=0.12, extremes=True):
        """Into dims of `sizes`, which broadcasts to `shape`. Most have repeats."""
        sizes = np.broadcast_to(np.asarray(sizes, np.int64), shape)
        high = np.maximum(sizes, 1)
        values = np.array(
            self.rng.integers(-high if self.chance(negative) else 0, high)
        )
        if values.size and self.chance(bad):
            at = self.integer(0, values.size - 1)
            size, limits = sizes.flat[at], np.iinfo(dtype)
            wrong = [size, size, -size - 1] + [limits.max, limits.min] * extremes
            values.flat[at] = self.choice(wrong)
        return values.astype(dtype)

    def tuples(self, lookups, sizes, dtype, **odds):
        return self.indices([*lookups, len(sizes)], sizes, dtype, **odds)

    def splits(self, rows, dtype="int64", shortest=0):
        lengths = self.rng.integers(shortest, 5, rows)
        return np.concatenate([[0], np.cumsum(lengths)]).astype(dtype)

    def nested_splits(self, depth, dtype="int64", rows=None, shortest=0):
        nested = []
        rows = self.integer(0, 5) if rows is None else rows
        for _ in range(depth):
            nested.append(self.splits(rows, dtype, shortest))
            rows = int(nested[-1][-1])
        return nested
