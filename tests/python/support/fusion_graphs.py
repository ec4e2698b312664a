"""Random graphs of lookups, arithmetic and scatters, as exporters write them."""

import ml_dtypes
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FLOATS = [np.float32] * 5 + [np.float64, np.float16, ml_dtypes.bfloat16]
ROW_SHAPES = [
    (1,),
    (3,),
    (4,),
    (16,),
    (17,),
    (40,),
    (64,),
    (100,),
    (150,),
    (2, 16),
    (4, 3),
]
SPECIALS = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]


def parse(text, opset=18, **constants):
    """A model from ONNX's text form. Each node is named after its first output."""
    made = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["": {opset}]> {text}'
    )
    made.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value), name)
        for name, value in constants.items()
    )
    for node in made.graph.node:
        node.name = node.output[0]
    return made


class MessagePassing:
    """Values have a row for each edge or for each node. `feeds` makes inputs."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.dtype = np.dtype(self.pick(FLOATS))
        self.index_type = self.pick([np.int64, np.int64, np.int32])
        self.row = self.pick(ROW_SHAPES)
        self.nodes, self.constants = [], []
        self.inputs = {
            "x": ("nodes", *self.row),
            "e": ("edges", *self.row),
            "w": ("edges", *[1] * len(self.row)),
        }
        self.per_node, self.per_edge = ["x"], ["e"]
        for _ in range(rng.integers(3, 14)):
            self.pick(self.STEPS)(self)
        self.scatter()
        self.outputs = [self.per_node[-1]]
        if rng.random() < 0.5 and len(self.per_edge) > 1:
            self.outputs.append(self.pick(self.per_edge[1:]))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def recent(self, values):
        return self.pick(values[-2:] if self.rng.random() < 0.7 else values)

    def add(self, op, *inputs, **attrs):
        name = f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name=name, **attrs))
        return name

    def constant(self, values, dtype=np.int64):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def floats(self, *shape):
        return self.constant(self.rng.standard_normal(shape), self.dtype)

    def tuples(self, index):
        column = self.add("Unsqueeze", index, self.constant([1]))
        return self.add("Cast", column, to=TensorProto.INT64)

    def expanded(self, index, like):
        column = self.add("Reshape", index, self.constant([-1, *[1] * len(self.row)]))
        return self.add("Expand", column, self.add("Shape", like))

    def gather(self):
        table, index = self.recent(self.per_node), self.pick(["src", "dst"])
        self.per_edge.append(
            self.pick(
                [
                    lambda: self.add("Gather", table, index),
                    lambda: self.add("GatherND", table, self.tuples(index)),
                    lambda: self.add(
                        "GatherElements", table, self.expanded(index, "e")
                    ),
                ]
            )()
        )

    def scatter(self):
        updates, index = self.recent(self.per_edge), self.pick(["dst", "dst", "src"])
        target = self.recent(self.per_node)
        if self.rng.random() < 0.6:
            target = self.add("Expand", self.floats(), self.add("Shape", "x"))
        reduction = self.pick(["add", "add", "add", "max", "min", "mul", "none"])
        if self.rng.random() < 0.5:
            op, index = "ScatterND", self.tuples(index)
        else:
            op, index = "ScatterElements", self.expanded(index, updates)
        self.per_node.append(self.add(op, target, index, updates, reduction=reduction))

    def arithmetic(self):
        on_edges = self.rng.random() < 0.75
        values = self.per_edge if on_edges else self.per_node
        other = self.pick(
            [
                lambda: self.recent(values),
                lambda: self.recent(values),
                lambda: "w" if on_edges else self.floats(),
                lambda: self.floats(*self.row),
                lambda: self.add(
                    self.pick(["ReduceSum", "ReduceMax", "ReduceMean"]),
                    self.recent(values),
                    self.constant([-1]),
                ),
            ]
        )()
        operands = [self.recent(values), other][:: self.pick([1, -1])]
        op = self.pick(["Add", "Sub", "Mul", "Mul", "Div", "Max"])
        values.append(self.add(op, *operands))

    def function(self):
        op = self.pick(["Relu", "Relu", "Neg", "Sigmoid", "Exp", "Tanh", "Softmax"])
        self.per_edge.append(self.add(op, self.recent(self.per_edge)))

    def shuffle_within_rows(self):
        joined = self.add(
            "Concat", self.recent(self.per_edge), self.recent(self.per_edge), axis=-1
        )
        bounds = [1], [1 + self.row[-1]], [-1]
        self.per_edge.append(self.add("Slice", joined, *map(self.constant, bounds)))

    def flatten_and_back(self):
        flat = self.add("Abs", self.add("Flatten", self.recent(self.per_edge)))
        self.per_edge.append(self.add("Reshape", flat, self.constant([-1, *self.row])))

    STEPS = (
        *[gather] * 3,
        *[arithmetic] * 6,
        scatter,
        function,
        shuffle_within_rows,
        flatten_and_back,
    )

    def model(self):
        def info(name, dtype, shape):
            element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            return helper.make_tensor_value_info(name, element, shape)

        inputs = [info(name, self.dtype, shape) for name, shape in self.inputs.items()]
        inputs += [info(name, self.index_type, ["edges"]) for name in ("src", "dst")]
        outputs = [info(name, self.dtype, [None, *self.row]) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "fusion", inputs, outputs, self.constants)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10
        )

    def feeds(self, nodes, edges, *, specials=False, in_order=False):
        sizes = {"nodes": nodes, "edges": edges}
        feeds = {}
        for name, shape in self.inputs.items():
            array = self.rng.standard_normal([sizes.get(dim, dim) for dim in shape])
            if specials:
                odd = self.rng.random(array.shape) < 0.03
                array[odd] = self.rng.choice(SPECIALS, odd.sum())
            feeds[name] = array.astype(self.dtype)
        for name in ("src", "dst"):
            index = self.rng.integers(0 if in_order else -nodes, max(nodes, 1), edges)
            feeds[name] = (np.sort(index) if in_order else index).astype(
                self.index_type
            )
        return feeds
