"""Random hierarchical models, with Gibbs steps that are right by construction.

A model is a tree of normal nodes with data at its leaves. A node's variance is a product of
factors, which brings in Student-t tails, horseshoes and funnels, and a node may have bounds. Each
conditional adds up what the node's neighbours contribute, so no model needs algebra of its own.
"""

from dataclasses import dataclass, field
from random import Random
from types import ModuleType

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

from validation.strategies import datasets, positives, reals


@dataclass(eq=False)
class Factor:
    """A variance ~ IG(shape, scale), or a precision ~ Gamma(shape, rate). The scale or rate is
    ``b``, times the precision that ``above`` stands for."""

    name: str
    kind: str  # "variance", "precision", or "half-Cauchy", which is an sd with no conditional.
    per_row: bool
    shape: float
    above: "Factor | None" = None

    def precision(self, values):
        return values[self.name] ** {"variance": -1, "precision": 1, "half-Cauchy": -2}[self.kind]

    def rate(self, values):
        return values["b"] * (self.above.precision(values) if self.above else 1)


@dataclass(eq=False)
class Node:
    """N(slope · parent, the product of the factors' variances), or flat for a ``flat`` root."""

    name: str
    parent: "Node | None"
    per_row: bool
    slope: float = 1.0
    factors: list[Factor] = field(default_factory=list)
    bounds: tuple[float, float] = (-np.inf, np.inf)
    flat: bool = False
    observed: bool = False

    def mean(self, values):
        return self.slope * values[self.parent.name] if self.parent else values["m"]

    def precision(self, values, without=None):
        total = 0.0 if self.flat else 1.0
        for factor in self.factors:
            total = total * (1 if factor is without else factor.precision(values))
        return total


def compose(seed):
    random, factors = Random(seed), []

    def new_factor(per_row, depth=0):
        kinds = ["variance", "variance", "precision"] + ["half-Cauchy"] * (not depth)
        kind = random.choice(kinds)
        tall = kind != "half-Cauchy" and depth < 2 and random.random() < 0.4
        above = new_factor(per_row and random.random() < 0.5, depth + 1) if tall else None
        shape = random.choice([0.5, 0.5, 0.1, 1.0, 2.5, 8.0])
        factors.append(Factor(f"s{len(factors)}", kind, per_row, shape, above))
        return factors[-1]

    def new_node(name, parent, per_row, observed=False):
        node = Node(name, parent, per_row, random.choice([1.0, 1.0, -0.7, 2.0]), observed=observed)
        if not observed and random.random() < 0.35:
            node.bounds = random.choice([(0, np.inf), (-np.inf, -1.5), (-2, 3), (4, 4.5)])
        node.flat = parent is None and random.random() < 0.3
        for _ in range(0 if node.flat else random.choice([0, 1, 1, 2, 3])):
            shared = [
                f for n in nodes for f in n.factors if not f.per_row and f not in node.factors
            ]
            reuse = shared and random.random() < 0.3
            local = per_row and random.random() < 0.5
            node.factors.append(random.choice(shared) if reuse else new_factor(local))
        return node

    nodes = []
    nodes.append(new_node("x0", None, per_row=False))
    for index in range(1, random.randint(1, 4)):
        parent = random.choice(nodes)
        nodes.append(new_node(f"x{index}", parent, parent.per_row or random.random() < 0.6))
    nodes.append(new_node("y", nodes[-1], per_row=True, observed=True))
    if random.random() < 0.3:
        nodes.append(new_node("w", random.choice(nodes[:-1]), per_row=True, observed=True))
    return nodes, factors


def derivation(seed, error=0.0):
    """A module with the model and its conditionals. ``error`` spoils the root's, by that share."""
    nodes, factors = compose(seed)

    def model(y, w, m, b):
        values = {"y": y, "w": w, "m": m, "b": b}
        for f in factors:
            shape = y.shape if f.per_row else ()
            if f.kind == "half-Cauchy":
                values[f.name] = pm.HalfCauchy(f.name, b, shape=shape)
            else:
                family = pm.InverseGamma if f.kind == "variance" else pm.Gamma
                values[f.name] = family(f.name, alpha=f.shape, beta=f.rate(values), shape=shape)
        for node in nodes:
            (low, high), shape = node.bounds, y.shape if node.per_row else ()
            spread = (
                {"mu": node.mean(values), "sigma": node.precision(values) ** -0.5}
                if not node.flat
                else {}
            )
            if node.observed:
                pm.Normal(node.name, **spread, observed=values[node.name])
            elif node.flat and np.isfinite(node.bounds).all():
                values[node.name] = pm.Uniform(node.name, low, high)
            elif not node.parent and not node.factors and spread and np.isfinite(node.bounds).any():
                values[node.name] = pm.TruncatedNormal(node.name, **spread, lower=low, upper=high)
            else:  # A wall that the sampler's coordinates know nothing of.
                x = pm.Normal(node.name, **spread, shape=shape) if spread else pm.Flat(node.name)
                values[node.name] = x
                if np.isfinite(node.bounds).any():
                    pm.Potential(f"{node.name} wall", pt.where((x > low) & (x < high), 0, -np.inf))

    def conditionals(**values):
        def gathered(term, source, target):
            """What ``source``'s rows give ``target``: one each, or their sum."""
            term = np.broadcast_to(term, (values["n"],) if source.per_row else ())
            return term if target.per_row else term.sum()

        found = {}
        for node in (node for node in nodes if not node.observed):
            precision = gathered(node.precision(values), node, node)
            information = precision * node.mean(values)
            for child in (child for child in nodes if child.parent is node):
                weight = child.slope * child.precision(values)
                precision = precision + gathered(weight * child.slope, child, node)
                information = information + gathered(weight * values[child.name], child, node)
            mean, sd = information / precision, precision**-0.5
            sd = sd * (1 + error * (node is nodes[0]))
            low, high = ((bound - mean) / sd for bound in node.bounds)
            bounded = np.isfinite(node.bounds).any()
            found[node.name] = (
                stats.truncnorm(low, high, mean, sd) if bounded else stats.norm(mean, sd)
            )
        for f in (f for f in factors if f.kind != "half-Cauchy"):
            shape, rate = gathered(f.shape, f, f), gathered(f.rate(values), f, f)
            for node in (node for node in nodes if f in node.factors):
                squares = (values[node.name] - node.mean(values)) ** 2
                shape = shape + gathered(0.5, node, f)
                rate = rate + gathered(squares * node.precision(values, without=f) / 2, node, f)
            for below in (below for below in factors if below.above is f):
                shape = shape + gathered(below.shape, below, f)
                rate = rate + gathered(values["b"] * below.precision(values), below, f)
            inverse = f.kind == "variance"
            found[f.name] = (
                stats.invgamma(shape, scale=rate) if inverse else stats.gamma(shape, scale=1 / rate)
            )
        return found

    module = ModuleType(f"hierarchy_{seed}")
    module.inputs = datasets({"y": reals(), "w": reals(30)}, m=reals(), b=positives())
    module.model, module.conditionals = model, conditionals
    return module
