"""ONNX Runtime's own ops, against what it really does with them."""

import dataclasses
import random

import numpy as np
import onnx
import opforge
import pytest
from node_runs import build, check, onnxruntime, run
from random_microsoft_nodes.parts import (
    MAKERS,
    SCALE,
    ZERO,
    fed,
    floats,
    ids,
    node,
    scaled,
)
from random_nodes import Node

CASES = 8
SEARCHES = {"GreedySearch": 1, "Sampling": 1, "BeamSearch": 3}


def infer(case):
    return opforge.load(build(case, lambda name, sizes: sizes), verify=False).infer()


def run_on_this_processor(case):
    try:
        return run(case)
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail as error:
        if "not yet supported on this hardware" not in str(error):
            raise
        pytest.skip(f"ONNX Runtime cannot run {case.op} on this processor")


@pytest.mark.parametrize("make", MAKERS)
def test_shapes_match_a_run(make):
    for seed in range(CASES):
        rng = random.Random(seed)
        for case in make(rng):
            results = run_on_this_processor(case)
            for symbol_share in (0, 1):
                check(case, results, rng, symbol_share)
            check(case, results, rng, 0.5, rankless_share=0.3)


@pytest.mark.parametrize("make", MAKERS)
def test_extreme_attributes_give_an_error_or_valid_sizes(make):
    for case in make(random.Random(0)):
        for name in (name for name, value in case.attrs.items() if type(value) is int):
            for extreme in (0, -1, 2**62, 2**63 - 1, -(2**63)):
                attrs = case.attrs | {name: extreme}
                found = infer(dataclasses.replace(case, attrs=attrs))
                dims = found.values["y0"].shape or ()
                sizes = [dim for dim in dims if isinstance(dim, int)]
                assert not found.ok or min(sizes, default=0) >= 0, (case.op, attrs)


def four_bit_product(**changes):
    inputs = {"A": [3, 64], "B": fed([5, 2, 16]), "scales": [5, 2]}
    return node("MatMulNBits", {"K": 64, "N": 5, "block_size": 32}, **inputs | changes)


def grouped_attention(heads=4, total=5, **changes):
    inputs = {
        "query": [1, 2, 64],
        **{key: [1, 2, 32] for key in ["key", "value"]},
        **{key: [1, 2, 3, 16] for key in ["past_key", "past_value"]},
        **{key: [5, 8] for key in ["cos_cache", "sin_cache"]},
        "seqlens_k": ids([1], 4),
        "total_sequence_length": np.int32(total),
    }
    attrs = {"num_heads": heads, "kv_num_heads": 2, "do_rotary": 1}
    return node("GroupQueryAttention", attrs, 3, **inputs | changes)


def embedding(tokens, **changes):
    weights = {"word_embedding": floats([9, 4]), "position_embedding": floats([6, 4])}
    norm = {"gamma": floats([4]), "beta": floats([4])}
    return node(
        "EmbedLayerNormalization",
        input_ids=ids([1, tokens]),
        **weights,
        **norm,
        **changes,
    )


def attention(heads=2, **changes):
    inputs = {"input": [2, 3, 8], "weights": [8, 24], "bias": [24]}
    return node("Attention", {"num_heads": heads}, **inputs | changes)


def table(**changes):
    inputs = {"data": fed([3, 16]), "indices": ids([2]), "scales": [3, 2]}
    return node("GatherBlockQuantized", {"block_size": 16}, **inputs | changes)


def joined(*parts):
    inputs = [SCALE, ZERO, *(x for part in parts for x in (fed(part), SCALE, ZERO))]
    return Node("QLinearConcat", inputs, {"axis": 0}, domain="com.microsoft")


FAULTS = [
    (four_bit_product(A=[3, 32]), "the last dim of A must be K"),
    (four_bit_product(B=fed([5, 2, 32])), "B must hold the blocks"),
    (four_bit_product(scales=[11]), "a scale for each block"),
    (four_bit_product(zero_points=fed([5, 2])), "a zero point for each block"),
    (grouped_attention(heads=3), "in equal groups"),
    (grouped_attention(total=4), "must count the cached and the new keys"),
    (grouped_attention(cos_cache=[4, 8], sin_cache=[4, 8]), "a row for each position"),
    (grouped_attention(past_key=[1, 4, 3, 16]), "dim 1 of past_key is 4"),
    (embedding(7), "a row for each token"),
    (embedding(2, position_ids=np.int32([[0, 6]])), "within its dim"),
    (attention(heads=3), "num_heads must divide"),
    (attention(mask_index=ids([2, 4])), "an entry for each key"),
    (table(scales=[3, 1]), "a scale for each block"),
    (table(zero_points=fed([3, 2])), "a zero point for each block"),
    (joined([2, 3], [2, 4]), "must agree except along axis"),
    (
        node(
            "GatherPacked",
            {"K": 32, "packed_type": 8, "output_dtype": 1},
            data=fed([2, 32]),
            indices=ids([1]),
        ),
        "the bytes of its blocks",
    ),
    (
        node("DequantizeLinear", {"axis": 0}, x=fed([3, 4]), x_scale=[4]),
        "one for each slice",
    ),
    (
        node("QLinearAdd", A=fed([3]), B=fed([4]), **scaled("A", "B", "C")),
        "must broadcast",
    ),
    (
        node("FusedConv", X=[1, 2, 3, 3], W=[4, 2, 1, 1], Z=[1, 2, 3, 3]),
        "the shape of the result",
    ),
]


@pytest.mark.parametrize(("case", "reason"), FAULTS)
def test_what_fails_to_run_is_refused(case, reason):
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        run(case)
    assert reason in infer(case).diagnostics[0].message


def test_a_table_of_positions_limits_the_length():
    model = build(embedding(2), lambda name, sizes: ["batch", "seq"])
    conditions = opforge.load(model).infer().conditions
    assert [condition.text for condition in conditions] == ["seq <= 6"]


IMAGE = [2, 5, 7, 8]
NORM = {"groups": 4, "activation": 1}
HEADS = {"num_heads": 2}
OFFSETS = {"token_offset": ids([2, 5]), "cumulative_sequence_length": ids([3])}
ORDERS = dict.fromkeys(["order_A", "order_B", "order_Y"], 1)
CACHES = {key: [2, 1, 16, 8] for key in ["past_key", "past_value"]}
# These need a GPU, or outputs that share their inputs' memory. So their shapes are those
# that the schemas describe.
ELSEWHERE = [
    (
        node(
            "SparseAttention",
            HEADS | {"kv_num_heads": 1, "sparse_block_size": 16},
            3,
            query=[2, 5, 32],
            block_row_indices=ids([1, 2]),
            block_col_indices=ids([1, 1]),
            total_sequence_length=np.int32(5),
            key_total_sequence_lengths=ids([2]),
            **CACHES,
        ),
        [2, 1, 16, 8],
    ),
    (node("GroupNorm", NORM, X=IMAGE, gamma=[8], beta=[8]), IMAGE),
    (
        node("SkipGroupNorm", NORM, 2, X=IMAGE, gamma=[8], beta=[8], skip=[2, 1, 1, 8]),
        IMAGE,
    ),
    (node("BiasSplitGelu", X=[2, 5, 8], bias=[8]), [2, 5, 4]),
    (node("BiasAdd", X=[2, 5, 8], bias=[8], skip=[2, 5, 8]), [2, 5, 8]),
    (node("GemmFastGelu", X=[2, 5, 8], W=[8, 3], bias=[3]), [2, 5, 3]),
    (node("NhwcConv", {"strides": [2, 2]}, X=IMAGE, W=[6, 3, 1, 8]), [2, 2, 4, 6]),
    (node("NhwcFusedConv", X=IMAGE, W=[6, 8, 3, 1], Z=[2, 3, 7, 6]), [2, 3, 7, 6]),
    (
        node(
            "RemovePadding", outputs=4, input=[2, 5, 8], sequence_token_count=ids([2])
        ),
        [1],
    ),
    (node("RestorePadding", input=[7, 8], token_offset=ids([2, 5])), [2, 5, 8]),
    (
        node(
            "PackedAttention",
            HEADS,
            input=[7, 8],
            weights=[8, 12],
            bias=[12],
            **OFFSETS,
        ),
        [7, 4],
    ),
    (node("PackedMultiHeadAttention", HEADS, query=[7, 2, 3, 4], **OFFSETS), [7, 8]),
    (
        node(
            "RelativePositionBias",
            {"max_distance": 9},
            bias_table=[32, 2],
            query_length=np.int64(5),
            key_length=np.int64(5),
        ),
        [1, 2, 5, 5],
    ),
    (
        node(
            "GatedRelativePositionBias",
            HEADS,
            query_layer=[3, 5, 8],
            query_bias=[8],
            rel_pos=[1, 2, 5, 5],
            weight=[4, 6],
            bias=[6],
            eco_a=[1, 2, 1, 1],
        ),
        [3, 2, 5, 5],
    ),
    (
        node(
            "DecoderMaskedSelfAttention",
            HEADS,
            2,
            input=[3, 1, 8],
            weights=[8, 24],
            bias=[24],
            past=[2, 3, 2, 9, 4],
            past_sequence_length=ids([1]),
        ),
        [2, 3, 2, 9, 4],
    ),
    (
        node(
            "LongformerAttention",
            HEADS | {"window": 2},
            input=[1, 8, 4],
            weight=[4, 12],
            bias=[12],
            mask=[1, 8],
            global_weight=[4, 12],
            global_bias=[12],
            **{"global": ids([1, 8])},
        ),
        [1, 8, 4],
    ),
    (
        node(
            "PagedAttention",
            HEADS | {"kv_num_heads": 1},
            query=fed([7, 32], np.float16),
            key_cache=fed([4, 16, 1, 8], np.float16),
            cumulative_sequence_length=ids([3]),
            past_seqlens=ids([2]),
            block_table=ids([2, 2]),
        ),
        [7, 16],
    ),
    (
        node(
            "QOrderedMatMul",
            ORDERS,
            A=fed([2, 5, 8], np.int8),
            B=fed([8, 4], np.int8),
            scale_A=SCALE,
            scale_B=[4],
            scale_Y=SCALE,
        ),
        [2, 5, 4],
    ),
]


@pytest.mark.parametrize(("case", "last_shape"), ELSEWHERE)
def test_ops_of_other_devices(case, last_shape):
    found = infer(case)
    assert found.ok, found.diagnostics
    assert list(found.values[f"y{case.outputs - 1}"].shape) == last_shape


def search(op, words=7):
    """A search whose decoder looks each token's scores up, and has one layer's cache."""
    more = ", best, beams, best, penalty" if op == "BeamSearch" else ""
    results = ["sequences", "totals", "scores"][: SEARCHES[op]]
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
        g (int32[batch, prompt] ids) => ()
          <int32[1] longest = {{6}}, int32[1] beams = {{3}}, int32[1] best = {{2}},
           float[1] penalty = {{1}}> {{
          {", ".join(results)} = com.microsoft.{op} <eos_token_id = 6, pad_token_id = 6, vocab_size = 7,
            decoder = step (int32[b, t] input_ids, int32[b, t] position_ids,
                            int32[b, total] attention_mask, float[2, b, 1, past, 1] past_0)
                => (float[b, t, 7] logits, float[2, b, 1, total, 1] present_0) {{
              table = Constant <value = float[7, 1] {{1, 2, 3, 4, 5, 6, 7}}> ()
              head = Constant <value = float[1, {words}] {{{", ".join("3" + "1" * (words - 1))}}}> ()
              axes = Constant <value_ints = [0, 2]> ()
              rows = Gather(table, input_ids)
              scaled = MatMul(rows, head)
              zeros = Constant <value = float[7] {{0, 0, 0, 0, 0, 0, 0}}> ()
              logits = Add(scaled, zeros)
              new = Unsqueeze(rows, axes)
              both = Concat <axis = 0> (new, new)
              present_0 = Concat <axis = 3> (past_0, both)
            }}> (ids, longest{more})
        }}""")
    for name in results:
        element = (
            onnx.TensorProto.INT32 if name == "sequences" else onnx.TensorProto.FLOAT
        )
        model.graph.output.append(
            onnx.helper.make_tensor_value_info(name, element, None)
        )
    return model


@pytest.mark.parametrize("op", SEARCHES)
def test_a_search_is_inferred_and_survives_rewriting(op, tmp_path):
    model = search(op)
    graph = opforge.load(model)
    found = graph.infer()
    assert found.ok and not found.unchecked
    opforge.save(graph, tmp_path / "saved.onnx")
    for each in (model, opforge.simplify(model), onnx.load(tmp_path / "saved.onnx")):
        session = onnxruntime.InferenceSession(each.SerializeToString())
        results = session.run(None, {"ids": np.ones([5, 2], np.int32)})
        for output, result in zip(model.graph.output, results, strict=True):
            dims = found.values[output.name].shape
            sizes = [eval(str(dim), {"batch": 5, "prompt": 2}) for dim in dims]
            assert sizes == list(result.shape)


def test_a_search_has_its_decoder_checked():
    found = opforge.load(search("GreedySearch", words=5)).infer()
    assert "must broadcast" in found.diagnostics[0].message
