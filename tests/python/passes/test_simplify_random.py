"""Random graphs give the same outputs before and after, at sizes down to 0."""

import itertools
import random

import numpy as np
import onnx
import pytest
from before_and_after import compare_where_it_runs, simplify_checked
from command import FLOAT, INT64, constant, info, model, node

BINDINGS = [
    dict(zip("ab", each, strict=True))
    for each in itertools.product((0, 1, 2, 3), repeat=2)
]
# Every graph is built to run here. At other sizes it may fail.
EXAMPLE = {"a": 2, "b": 3}
MAX_RANK = 5


class RandomGraph:
    """Each step takes a float tensor and its shape at EXAMPLE, and gives another."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.opset = self.rng.choice([11, 13, 18])
        self.nodes = []
        self.constants = []
        self.names = (f"v{i}" for i in itertools.count())
        self.tensors = [("x", (2, 3, 4)), ("w", (3, 1))]

    def build(self):
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(self.rng.randint(3, 12)):
            source = self.rng.choice(
                self.tensors[-2:] if self.rng.random() < 0.8 else self.tensors
            )
            name, shape = self.rng.choice(steps)(*source)
            if (
                name != source[0]
                and 0 < len(shape) <= MAX_RANK
                and 0 < np.prod(shape) < 2000
            ):
                self.tensors.append((name, tuple(shape)))
        last = self.tensors[-1]
        outputs = [
            info(name)
            for name in dict.fromkeys([last[0], self.rng.choice(self.tensors)[0]])
        ]
        outputs.append(info(self.size(*last, 0), dtype=INT64))
        inputs = [info("x", ["a", "b", 4]), info("w", ["b", 1])]
        return model(self.nodes, inputs, outputs, self.constants, opset=self.opset)

    def add(self, op, *inputs, **attributes):
        name = next(self.names)
        self.nodes.append(node(op, inputs, [name], **attributes))
        return name

    def fixed(self, values, dtype=np.int64):
        tensor = constant(next(self.names), values, dtype)
        if self.rng.random() < 0.5:
            return self.add("Constant", value=tensor)
        self.constants.append(tensor)
        return tensor.name

    def with_axes(self, op, name, axis):
        if self.opset < 13:
            return self.add(op, name, axes=[axis])
        return self.add(op, name, self.fixed([axis]))

    def size(self, name, shape, axis):
        """A vector of one dim, of this tensor or of one that agrees at EXAMPLE."""
        if self.rng.random() < 0.2:
            alike = [
                (n, i)
                for n, s in self.tensors
                for i, d in enumerate(s)
                if d == shape[axis]
            ]
            name, axis = self.rng.choice([*alike, (name, axis)])
        dims = self.add("Shape", name)
        if self.rng.random() < 0.5:
            return self.add("Slice", dims, self.fixed([axis]), self.fixed([axis + 1]))
        return self.with_axes(
            "Unsqueeze", self.add("Gather", dims, self.fixed(axis)), 0
        )

    def step_reshape(self, name, shape):
        order = list(range(len(shape)))
        if self.rng.random() < 0.3:
            self.rng.shuffle(order)
        parts = [(self.size(name, shape, axis), shape[axis]) for axis in order]
        at = self.rng.randrange(len(parts))
        if at > 0 and self.rng.random() < 0.6:
            (left, m), (right, n) = parts[at - 1 : at + 1]
            parts[at - 1 : at + 1] = [(self.add("Mul", left, right), m * n)]
        elif parts[at][1] % 2 == 0:
            two = self.fixed([2])
            parts[at : at + 1] = [
                (self.add("Div", parts[at][0], two), parts[at][1] // 2),
                (two, 2),
            ]
        target = [part for part, _ in parts]
        if self.rng.random() < 0.3:
            target[self.rng.randrange(len(target))] = self.fixed([-1])
        attributes = {"allowzero": self.rng.randint(0, 1)} if self.opset >= 14 else {}
        reshaped = self.add(
            "Reshape", name, self.add("Concat", *target, axis=0), **attributes
        )
        return reshaped, [size for _, size in parts]

    def step_flatten(self, name, shape):
        axis = self.rng.randint(0, len(shape))
        return self.add("Flatten", name, axis=axis), [
            int(np.prod(shape[:axis])),
            int(np.prod(shape[axis:])),
        ]

    def step_unsqueeze(self, name, shape):
        axis = self.rng.randint(0, len(shape))
        return self.with_axes("Unsqueeze", name, axis), (
            *shape[:axis],
            1,
            *shape[axis:],
        )

    def step_squeeze(self, name, shape):
        if 1 not in shape:
            return name, shape
        axis = shape.index(1)
        return self.with_axes("Squeeze", name, axis), shape[:axis] + shape[axis + 1 :]

    def step_transpose(self, name, shape):
        perm = self.rng.sample(range(len(shape)), len(shape))
        return self.add("Transpose", name, perm=perm), [shape[axis] for axis in perm]

    def step_expand(self, name, shape):
        parts = [self.size(name, shape, axis) for axis in range(len(shape))]
        extra = self.rng.choice([[], [1], [2]])
        target = self.add("Concat", self.fixed(extra), *parts, axis=0)
        return self.add("Expand", name, target), (*extra, *shape)

    def step_slice(self, name, shape):
        axis = self.rng.randrange(len(shape))
        start, shift, step = (
            self.rng.choice([0, 0, 1, -1]),
            self.rng.randint(-2, 1),
            self.rng.choice([1, 1, 2, -1]),
        )
        end = self.add("Add", self.size(name, shape, axis), self.fixed([shift]))
        if self.rng.random() < 0.5:
            end = self.fixed([shape[axis] + shift])
        sliced = self.add(
            "Slice",
            name,
            self.fixed([start]),
            end,
            self.fixed([axis]),
            self.fixed([step]),
        )
        length = len(range(shape[axis])[start : shape[axis] + shift : step])
        return sliced, (*shape[:axis], length, *shape[axis + 1 :])

    def step_concat(self, name, shape):
        other = self.rng.choice([n for n, s in self.tensors if s == shape])
        return self.add("Concat", name, other, axis=0), (2 * shape[0], *shape[1:])

    def step_arithmetic(self, name, shape):
        number = self.fixed(self.rng.choice([0.0, -0.0, 1.0, [1.0], 2.0]), np.float32)
        other = self.rng.choice([number, *(n for n, s in self.tensors if s == shape)])
        operands = self.rng.sample([name, other], 2)
        return self.add(self.rng.choice(["Add", "Sub", "Mul", "Div"]), *operands), shape

    def step_unary(self, name, shape):
        return self.add(self.rng.choice(["Identity", "Neg", "Dropout"]), name), shape

    def step_cast(self, name, shape):
        to = self.rng.choice([FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.BOOL])
        return self.add("Cast", self.add("Cast", name, to=to), to=FLOAT), shape

    def step_if(self, name, shape):
        size = self.size(name, shape, self.rng.randrange(len(shape)))
        condition = self.add(
            self.rng.choice(["Less", "Equal"]),
            size,
            self.fixed([self.rng.randint(0, 4)]),
        )
        branches = {}
        for branch in ("then_branch", "else_branch"):
            outer, self.nodes = self.nodes, []
            step = self.rng.choice(
                [self.step_arithmetic, self.step_unary, self.step_cast]
            )
            result = self.add("Reshape", step(name, shape)[0], self.add("Shape", name))
            branches[branch] = onnx.helper.make_graph(
                self.nodes, branch, [], [info(result)]
            )
            self.nodes = outer
        return self.add("If", condition, **branches), shape


@pytest.mark.parametrize("seed", range(200))
def test_outputs_stay_the_same(seed):
    original = RandomGraph(seed).build()
    simplified = simplify_checked(original)
    assert compare_where_it_runs(original, simplified, BINDINGS) > 0
