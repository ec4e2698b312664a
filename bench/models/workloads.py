"""Models that spend most of their time on indexing, in plain PyTorch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

# By name: an array, and the names of its dims. None marks a dim that is fixed.
Inputs = dict[str, tuple[np.ndarray, tuple[str | None, ...]]]
Workload = tuple[nn.Module, Inputs]


def reduce_into(like: Tensor, target: Tensor, rows: Tensor, how: str = "sum") -> Tensor:
    """Gives each of `like`'s nodes the reduction of the rows that name it, from 0."""
    start = rows.new_zeros((like.shape[0], *rows.shape[1:]))
    index = target.view(-1, *[1] * (rows.dim() - 1)).expand_as(rows)
    if how == "sum":
        return start.scatter_add(0, index, rows)
    return start.scatter_reduce(0, index, rows, how)


class WeightedGraph(nn.Module):
    """Two layers that each add up the weighted features of a node's neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(96, 48), nn.Linear(48, 32)

    def forward(
        self, x: Tensor, source: Tensor, target: Tensor, weight: Tensor
    ) -> Tensor:
        for layer in (self.first, self.second):
            x = reduce_into(x, target, layer(x)[source] * weight[:, None]).relu()
        return x


class GatedGraph(nn.Module):
    """Each message passes a gate that both ends of its edge set."""

    def __init__(self) -> None:
        super().__init__()
        self.key, self.query, self.value = (nn.Linear(48, 48) for _ in range(3))

    def forward(self, x: Tensor, source: Tensor, target: Tensor) -> Tensor:
        gate = (self.key(x)[target] + self.query(x)[source]).sigmoid()
        return x + reduce_into(x, target, gate * self.value(x)[source])


class GraphAttention(nn.Module):
    """Four heads of dot-product attention over each node's neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.key, self.query, self.value = (nn.Linear(64, 64) for _ in range(3))

    def forward(self, x: Tensor, source: Tensor, target: Tensor) -> Tensor:
        key, query, value = (
            layer(x).view(-1, 4, 16) for layer in (self.key, self.query, self.value)
        )
        score = ((query[target] * key[source]).sum(-1) / 4).exp()
        share = score / reduce_into(x, target, score)[target]
        return reduce_into(x, target, value[source] * share[..., None]).flatten(1)


class NeighbourMaximum(nn.Module):
    """A small network on each edge's difference, and the greatest of its answers."""

    def __init__(self) -> None:
        super().__init__()
        self.network = nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 32))

    def forward(self, x: Tensor, source: Tensor, target: Tensor) -> Tensor:
        return reduce_into(
            x, target, self.network(x[source] - x[target]).relu(), "amax"
        )


class Springs(nn.Module):
    """The forces on points in space, whose rows are only three floats."""

    def forward(
        self, x: Tensor, source: Tensor, target: Tensor, weight: Tensor
    ) -> Tensor:
        apart = x[source] - x[target]
        length = (apart * apart).sum(-1, keepdim=True).sqrt()
        return reduce_into(x, target, apart * weight[:, None] / (length + 1))


class MeanBags(nn.Module):
    """Classifies documents by the mean of their words' embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.classes = (
            nn.EmbeddingBag(40_000, 96, mode="mean"),
            nn.Linear(96, 20),
        )

    def forward(self, ids: Tensor, offsets: Tensor) -> Tensor:
        return self.classes(self.words(ids, offsets)).softmax(-1)


class TripleDistances(nn.Module):
    """Scores facts of a knowledge graph by how far head + relation is from tail."""

    def __init__(self) -> None:
        super().__init__()
        self.entities, self.relations = (
            nn.Embedding(15_000, 128),
            nn.Embedding(200, 128),
        )

    def forward(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        error = self.entities(head) + self.relations(relation) - self.entities(tail)
        return (error * error).sum(-1).sqrt()


class WeightedTokens(nn.Module):
    """Pools the embeddings of padded sentences by a weight for each token."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(20_000, 192)

    def forward(self, ids: Tensor, weight: Tensor) -> Tensor:
        return (self.words(ids) * weight[..., None]).sum(1).tanh()


def graph(
    module: nn.Module, rng: np.random.Generator, width: int, *, weighted: bool = False
) -> Workload:
    nodes = int(rng.integers(12_000, 18_000))
    edges = 14 * nodes
    inputs: Inputs = {
        "x": (rng.standard_normal((nodes, width), np.float32), ("nodes", None)),
        "source": (rng.integers(0, nodes, edges), ("edges",)),
        "target": (rng.integers(0, nodes, edges), ("edges",)),
    }
    if weighted:
        inputs["weight"] = (rng.random(edges, np.float32), ("edges",))
    return module, inputs


def mean_bags(rng: np.random.Generator) -> Workload:
    sizes = rng.integers(1, 80, 1500)
    return MeanBags(), {
        "ids": (rng.integers(0, 40_000, sizes.sum()), ("words",)),
        "offsets": (np.cumsum(sizes) - sizes, ("documents",)),
    }


def triple_distances(rng: np.random.Generator) -> Workload:
    limits = {"head": 15_000, "relation": 200, "tail": 15_000}
    return TripleDistances(), {
        name: (rng.integers(0, limit, 60_000), ("facts",))
        for name, limit in limits.items()
    }


def weighted_tokens(rng: np.random.Generator) -> Workload:
    dims = ("sentences", "tokens")
    return WeightedTokens(), {
        "ids": (rng.integers(0, 20_000, (400, 60)), dims),
        "weight": (rng.random((400, 60), np.float32) / 60, dims),
    }


WORKLOADS: dict[str, Callable[[np.random.Generator], Workload]] = {
    "Weighted graph": lambda rng: graph(WeightedGraph(), rng, 96, weighted=True),
    "Gated graph": lambda rng: graph(GatedGraph(), rng, 48),
    "Graph attention": lambda rng: graph(GraphAttention(), rng, 64),
    "Neighbour maximum": lambda rng: graph(NeighbourMaximum(), rng, 16),
    "Springs": lambda rng: graph(Springs(), rng, 3, weighted=True),
    "Mean bags": mean_bags,
    "Triple distances": triple_distances,
    "Weighted tokens": weighted_tokens,
}


def make(name: str, seed: int) -> Workload:
    """The seed changes the inputs. The weights are always the same."""
    torch.manual_seed(0)
    module, inputs = WORKLOADS[name](np.random.default_rng(seed))
    return module.eval(), inputs
