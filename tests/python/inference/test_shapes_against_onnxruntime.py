"""Inferred shapes of random nodes, evaluated, against what ONNX Runtime really gives."""

import dataclasses
import random

import opforge
import pytest
from node_runs import build, check, run
from random_nodes import MAKERS

CASES = 60


@pytest.mark.parametrize("make", MAKERS)
def test_shapes_match_a_run(make):
    for seed in range(CASES):
        rng = random.Random(seed)
        node = make(rng)
        results = run(node)
        for symbol_share in (0, 0.5, 1):
            check(node, results, rng, symbol_share)
        check(node, results, rng, 0.5, rankless_share=0.5)


def extreme_variants(node):
    for name, value in node.attrs.items():
        for extreme in (
            0,
            -1,
            2**31,
            2**62,
            2**63 - 1,
            -(2**63),
            -6_510_000_000_000_000_000,
        ):
            if isinstance(value, int):
                yield node.attrs | {name: extreme}
            elif isinstance(value, list) and isinstance(value[0], int):
                yield node.attrs | {name: [extreme] * len(value)}
                yield node.attrs | {name: [*value, extreme]}


@pytest.mark.parametrize("make", MAKERS)
def test_extreme_attributes_give_an_error_or_valid_sizes(make):
    for seed in range(5):
        node = make(random.Random(seed))
        for attrs in extreme_variants(node):
            for describe in (
                lambda name, sizes: sizes,
                lambda name, sizes: [None] * len(sizes),
            ):
                model = build(dataclasses.replace(node, attrs=attrs), describe)
                found = opforge.load(model, verify=False).infer()
                dims = found.values["y0"].shape or ()
                assert not found.ok or all(
                    dim >= 0 for dim in dims if isinstance(dim, int)
                ), attrs
