"""Random graphs in which computed sizes steer the shapes. They need not run at every size."""

import itertools
import random

import numpy as np
from command import FLOAT, INT64, constant, info, model, node
from onnx import TensorProto, helper

INPUTS = {"x": ["a", "b"], "w": ["b"], "z": ["c", 1, 2]}
MAX_RANK = 4
MAX_NESTING = 2


class RandomGraph:
    """A size is an int64 vector of one element. Each step maps a tensor and its rank to another."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = (f"v{i}" for i in itertools.count())
        self.nodes = []
        self.tensors = [(name, len(shape)) for name, shape in INPUTS.items()]
        self.sizes = []
        self.nesting = 0

    def build(self):
        for _ in range(self.rng.randint(2, 7)):
            self.grow(self.rng.choice(self.tensors[-3:]))
        # A size shows as a dim, above 0 whatever its sign.
        for size in self.sizes[-3:]:
            shifted = self.add(
                "Add", self.add("Max", size, self.ints(-9)), self.ints(9)
            )
            self.tensors.append((self.add("ConstantOfShape", shifted), 1))
        inputs = [info(name, shape) for name, shape in INPUTS.items()]
        outputs = [info(name) for name, _ in self.tensors[len(INPUTS) :]]
        return model(self.nodes, inputs, outputs, opset=18)

    def grow(self, source, same_rank=False):
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        while True:
            kept = len(self.nodes), len(self.sizes), len(self.tensors)
            made = self.rng.choice(steps)(*source)
            ranks = [source[1]] if same_rank else range(1, MAX_RANK + 1)
            if made and made[1] in ranks:
                self.tensors.append(made)
                return made
            del self.nodes[kept[0] :], self.sizes[kept[1] :], self.tensors[kept[2] :]

    def add(self, op, *inputs, outputs=1, **attributes):
        """Gives one of the outputs."""
        names = [next(self.names) for _ in range(outputs)]
        self.nodes.append(node(op, inputs, names, **attributes))
        return self.rng.choice(names)

    def fixed(self, values, dtype=np.int64):
        return self.add("Constant", value=constant("", values, dtype))

    def ints(self, *values):
        return self.fixed(values)

    def join(self, sizes):
        return self.add("Concat", *sizes, axis=0)

    def dim(self, name, axis):
        return self.add("Shape", name, start=axis, end=axis + 1)

    def scalar(self, size):
        return self.add("Squeeze", size, self.ints(0))

    def size(self, depth=2):
        pick = self.rng.random()
        if pick < 0.15:
            return self.ints(self.rng.randint(-2, 4))
        if pick < 0.3 and self.sizes:
            return self.rng.choice(self.sizes)
        if pick < 0.6 or depth == 0:
            name, rank = self.rng.choice(self.tensors)
            return self.dim(name, self.rng.randrange(rank))
        self.sizes.append(self.arithmetic(self.size(depth - 1), depth - 1))
        return self.sizes[-1]

    def arithmetic(self, size, depth):
        small = self.ints(self.rng.choice([2, 2, 3, 4, -2]))
        other = self.size(depth)
        op = self.rng.choice(
            ["Add", "Sub", "Min", "Max", "Mul", "Div", "Mod", "Where", "Abs", "Cast"]
        )
        if op == "Where":
            return self.add(op, self.condition(), size, other)
        if op == "Abs":
            return self.add(self.rng.choice(["Abs", "Neg", "Sign"]), size)
        if op == "Cast":
            scale = self.fixed([self.rng.choice([0.5, 1.5, 3, -2, 0.7])], np.float32)
            real = self.add("Cast", size, to=FLOAT)
            real = self.add(self.rng.choice(["Mul", "Div", "Add"]), real, scale)
            real = self.add(self.rng.choice(["Floor", "Ceil", "Identity"]), real)
            return self.add("Cast", real, to=INT64)
        if op in ("Mul", "Div", "Mod"):
            # ONNX Runtime dies of a division by 0.
            other = self.rng.choice([small, self.add("Max", other, self.ints(1))])
        fmod = {"fmod": self.rng.randint(0, 1)} if op == "Mod" else {}
        return self.add(op, size, other, **fmod)

    def count(self):
        """A size that is small, and seldom negative."""
        size = self.size()
        if self.rng.random() < 0.6:
            size = self.add("Max", size, self.ints(self.rng.randint(0, 1)))
        return self.add("Min", size, self.ints(self.rng.choice([3, 6])))

    def condition(self):
        op = self.rng.choice(["Less", "Equal", "GreaterOrEqual"])
        return self.add(op, self.size(1), self.size(0))

    def step_reshape(self, name, rank):
        parts = [self.dim(name, axis) for axis in range(rank)]
        self.rng.shuffle(parts)
        if rank > 1 and self.rng.random() < 0.4:
            parts[:2] = [self.add("Mul", *parts[:2])]
        zero = self.rng.randint(0, 1)
        if self.rng.random() < 0.5:
            # ONNX leaves a 0 beside a -1 undefined.
            zero = 0
            parts[self.rng.randrange(len(parts))] = self.ints(-1)
            if self.rng.random() < 0.5:
                parts.insert(self.rng.randint(0, len(parts)), self.count())
        elif self.rng.random() < 0.3:
            parts[0] = self.rng.choice([self.ints(0), self.size()])
        return self.add("Reshape", name, self.join(parts), allowzero=zero), len(parts)

    def step_slice(self, name, rank):
        step = self.rng.choice([1, 1, 1, 2, 3, -1, -2])
        end = self.ints(2**62 if step > 0 else -(2**62))
        end = self.rng.choice([self.size(), self.size(), end])
        axis = self.ints(self.rng.randrange(-rank, rank))
        return self.add("Slice", name, self.size(), end, axis, self.ints(step)), rank

    def step_expand(self, name, rank):
        parts = [
            self.count() if self.rng.random() < 0.4 else self.ints(1)
            for _ in range(self.rng.randint(1, rank + 1))
        ]
        return self.add("Expand", name, self.join(parts)), max(rank, len(parts))

    def step_pad(self, name, rank):
        pads = self.join([self.count(), self.rng.choice([self.count(), self.ints(-1)])])
        return self.add(
            "Pad", name, pads, "", self.ints(self.rng.randrange(rank))
        ), rank

    def indices(self):
        step = self.fixed(self.rng.choice([1, 1, 2, -1, -3]))
        start = self.rng.choice([self.fixed(0), self.scalar(self.size())])
        return self.add("Range", start, self.scalar(self.size()), step)

    def step_range(self, name, rank):
        return self.add("Cast", self.indices(), to=FLOAT), 1

    def step_gather(self, name, rank):
        axis = self.rng.randrange(rank)
        return self.add("Gather", name, self.indices(), axis=axis), rank

    def step_tile(self, name, rank):
        repeats = [self.ints(1)] * rank
        repeats[self.rng.randrange(rank)] = self.count()
        return self.add("Tile", name, self.join(repeats)), rank

    def split_sizes(self, name, axis):
        whole = self.dim(name, axis)
        first = self.add("Min", self.count(), whole)
        return self.join([first, self.add("Sub", whole, first)])

    def step_split(self, name, rank):
        axis = self.rng.randrange(rank)
        if self.rng.random() < 0.3:
            return self.add("Split", name, axis=axis, num_outputs=2, outputs=2), rank
        sizes = self.split_sizes(name, axis)
        return self.add("Split", name, sizes, axis=axis, outputs=2), rank

    def step_top_k(self, name, rank):
        axis = self.rng.randrange(rank)
        k = self.count()
        if self.rng.random() < 0.7:
            k = self.add("Min", k, self.dim(name, axis))
        picked = self.add("TopK", name, k, axis=axis, outputs=2)
        return self.add("Cast", picked, to=FLOAT), rank

    def step_non_zero(self, name, rank):
        return self.add("Cast", self.add("NonZero", name), to=FLOAT), 2

    def step_broadcast(self, name, rank):
        other, other_rank = self.rng.choice(self.tensors)
        return self.add("Add", name, other), max(rank, other_rank)

    def step_concat(self, name, rank):
        # The other dims agree, as ONNX Runtime does not check those of an empty input.
        axis = self.rng.randrange(rank)
        part = self.add("Slice", name, self.size(), self.size(), self.ints(axis))
        return self.add("Concat", name, part, axis=axis), rank

    def step_product(self, name, rank):
        other = self.rng.choice(self.tensors)[0]
        left = self.add("Flatten", name, axis=-1)
        return self.add("MatMul", left, self.add("Flatten", other)), 2

    def step_flatten(self, name, rank):
        return self.add("Flatten", name, axis=self.rng.randint(0, rank)), 2

    def step_sequence(self, name, rank):
        axis = self.rng.randrange(rank)
        split = self.rng.choice(
            [self.fixed(2), self.scalar(self.count()), self.split_sizes(name, axis)]
        )
        items = self.add("SplitToSequence", name, split, axis=axis)
        if self.rng.random() < 0.5:
            items = self.add("SequenceInsert", items, name)
        if self.rng.random() < 0.3:
            items = self.add("SequenceErase", items, self.fixed(0))
        if self.rng.random() < 0.5:
            return self.add("ConcatFromSequence", items, axis=axis), rank
        position = self.rng.choice([self.fixed(-1), self.scalar(self.size())])
        return self.add("SequenceAt", items, position), rank

    def subgraph(self, inputs, make_outputs):
        outer = self.nodes, self.tensors, self.sizes
        self.nodes, self.tensors, self.sizes = [], [*self.tensors], [*self.sizes]
        self.nesting += 1
        outputs = make_outputs()
        graph = helper.make_graph(self.nodes, next(self.names), inputs, outputs)
        self.nesting -= 1
        self.nodes, self.tensors, self.sizes = outer
        return graph

    def step_if(self, name, rank):
        def outputs():
            return [info(self.grow((name, rank), same_rank=True)[0])]

        if self.nesting == MAX_NESTING:
            return None
        branches = {
            b: self.subgraph([], outputs) for b in ("then_branch", "else_branch")
        }
        return self.add("If", self.condition(), **branches), rank

    def step_loop(self, name, rank):
        turn, going, carried = itertools.islice(self.names, 3)
        stacks = self.rng.random() < 0.3

        def outputs():
            self.tensors.append((carried, rank))
            self.sizes.append(self.add("Unsqueeze", turn, self.ints(0)))
            goes_on = self.add("Identity", going)
            if self.rng.random() < 0.2:
                goes_on = self.scalar(self.condition())
            results = [self.grow((carried, rank), same_rank=True)[0]]
            if stacks:
                results.append(self.grow((name, rank), same_rank=True)[0])
            return [info(goes_on, [], TensorProto.BOOL), *map(info, results)]

        if self.nesting == MAX_NESTING:
            return None
        inputs = [
            info(turn, [], INT64),
            info(going, [], TensorProto.BOOL),
            info(carried),
        ]
        body = self.subgraph(inputs, outputs)
        trips = self.add("Min", self.size(), self.ints(3))
        if stacks:
            # With no iteration, a scan output's other dims are the runtime's choice.
            trips = self.add("Max", trips, self.ints(1))
        arguments = self.scalar(trips), self.fixed(True, bool), name
        self.add("Loop", *arguments, body=body, outputs=1 + stacks)
        return self.nodes[-1].output[-1], rank + stacks
