"""What crosscheck needs to compute from a PyMC model, as graphs that serve any data."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size
from pymc.distributions.transforms import ZeroSumTransform
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.graph import Variable, rewrite_graph
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import ancestors, toposort
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.variable import TensorConstant

from validation.errors import InputError
from validation.model.backend.interpreter import Program, inline
from validation.model.backend.normalisation import has_own_transform
from validation.model.backend.whole_numbers import (
    WITH_CHANCES,
    WITH_TOTAL,
    drawn_quickly,
    ends,
    kind_of,
)

# By default PyTensor stores a literal such as 2.5 in single precision, and takes its logarithm so.
double_precision = pytensor.config.change_flags(cast_policy="numpy+floatX")

PRIOR_DRAWS = 64  # Enough to meet a component of weight 0.05 in all but 4% of examples.


class Graphs:
    """A model's densities and transforms. Each is built when it is first needed.

    A point is either *natural*, with each parameter as the model declares it, or
    *unconstrained*, as the sampler sees it. A discrete parameter is whole in both.
    """

    def __init__(self, model: pm.Model) -> None:
        if not model.free_RVs:
            raise InputError("the model has no free parameter")
        self.model = model
        self.parameters: list[str] = [rv.name for rv in model.free_RVs]
        self.discrete = [rv.name for rv in model.free_RVs if not rv.dtype.startswith("float")]
        self.with_total = [rv.name for rv in model.free_RVs if kind_of(rv) in WITH_TOTAL]
        self.with_chances = [rv.name for rv in model.basic_RVs if kind_of(rv) in WITH_CHANCES]
        self.derived: list[str] = [variable.name for variable in model.deterministics]
        self.unconstrained = [model.rvs_to_values[rv] for rv in model.free_RVs]
        self.transformed = [model.rvs_to_transforms[rv] is not None for rv in model.free_RVs]
        self.sum_to_zero = [
            isinstance(model.rvs_to_transforms[rv], ZeroSumTransform) for rv in model.free_RVs
        ]
        self._natural = [rv.type(rv.name) for rv in model.free_RVs]
        self._values = model.rvs_to_values | dict(zip(model.free_RVs, self._natural, strict=True))
        self._pullbacks: dict[str, Program] = {}

    @cached_property
    def sampling_logp(self) -> Variable:
        """log p(data, parameters) with the Jacobian, at an unconstrained point."""
        with double_precision:
            return _simplify([self.model.logp()])[0]

    @cached_property
    def logp(self) -> Program:
        return Program([self.sampling_logp], self.unconstrained)

    @cached_property
    def _terms(self) -> dict[str, Variable]:
        model = self.model
        with double_precision:
            densities = transformed_conditional_logp(
                model.basic_RVs, rvs_to_values=self._values, rvs_to_transforms={}
            )
            # A transform such as `ordered` confines a parameter to less than its prior's support.
            walls = {
                f"the support of {rv.name}": pt.where(pt.isnan(self._forward(rv)), -np.inf, 0.0)
                for rv in model.free_RVs
                if has_own_transform(model, rv)
            }
            others = self._at_natural([*model.potentials, *walls.values()])
        names = [*(v.name for v in (*model.basic_RVs, *model.potentials)), *walls]
        return dict(zip(names, [*densities, *others], strict=True))

    @property
    def term_names(self) -> list[str]:
        return list(self._terms)

    @cached_property
    def term_sources(self) -> dict[str, set[str]]:
        """The parameters on which each term depends."""
        used = {name: set(ancestors([term])) for name, term in self._terms.items()}
        return {name: {v.name for v in self._natural if v in used[name]} for name in used}

    @cached_property
    def terms(self) -> Program:
        """Each variable's log density and each potential, by element, at a natural point."""
        with double_precision:
            return Program(_simplify(list(self._terms.values())), self._natural)

    @cached_property
    def joint(self) -> Program:
        """log p(data, parameters) at a natural point."""
        with double_precision:
            total = sum(term.sum() for term in self._terms.values())
            return Program(_simplify([total]), self._natural)

    @cached_property
    def constrain(self) -> Program:
        with double_precision:
            natural = self.model.replace_rvs_by_values(self.model.free_RVs)
        return Program(natural, self.unconstrained)

    @cached_property
    def unconstrain(self) -> Program:
        with double_precision:
            values = [self._forward(rv) for rv in self.model.free_RVs]
        return Program(self._at_natural(values), self._natural)

    @cached_property
    def derive(self) -> Program:
        return Program(self._at_natural(self.model.deterministics), self._natural)

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """The parameters from which each derived variable is computed."""
        free = self.model.free_RVs
        used = {v.name: set(ancestors([v], blockers=free)) for v in self.model.deterministics}
        return {name: [rv.name for rv in free if rv in used[name]] for name in used}

    def pullback(self, derived: str) -> Program:
        """The gradient of weights · ``derived`` in its one source. The weights come last."""
        if derived not in self._pullbacks:
            with double_precision:
                (value,) = inline(self._at_natural([self.model[derived]]))
                weights = value.type()
                source = self._natural[self.parameters.index(self.sources[derived][0])]
                gradient = pt.grad((value * weights).sum(), source)
                self._pullbacks[derived] = Program([gradient], [*self._natural, weights])
        return self._pullbacks[derived]

    @cached_property
    def ends(self) -> Program:
        """The least and the greatest value of each discrete parameter in turn, at any point."""
        free = self.model.free_RVs
        with double_precision:
            found = [end for rv in free if rv.name in self.discrete for end in ends(rv, free)]
            return Program(self._at_natural(found), self._natural)

    @cached_property
    def constants(self) -> np.ndarray:
        """The numbers that the model's author wrote, such as a mixture's means."""
        leaves = ancestors([*self.model.basic_RVs, *self.model.potentials])
        arrays = [np.ravel(v.data) for v in leaves if isinstance(v, TensorConstant)]
        return np.unique(np.concatenate([[0.0], *(a for a in arrays if a.size <= PRIOR_DRAWS)]))

    @cached_property
    def priors(self) -> dict[str, Program]:
        """For each parameter, draws from its prior given the others, which are passed as data."""
        given = {
            rv: pytensor.shared(np.ones((1,) * rv.ndim, rv.dtype), rv.name)
            for rv in self.model.free_RVs
        }
        programs = {}
        for rv in self.model.free_RVs:
            others = {v: pt.specify_shape(s, v.type.shape) for v, s in given.items() if v is not rv}
            # Not every prior can be drawn from, and a scan would wait for a compiler.
            with double_precision, suppress(NotImplementedError, TypeError, ValueError):
                many = drawn_quickly(change_dist_size(rv, (PRIOR_DRAWS,), expand=True))
                draws = inline([clone_replace(many, others, rebuild_strict=False)])
                if not any(hasattr(node.op, "inner_inputs") for node in toposort(draws)):
                    programs[rv.name] = Program(draws)
        return programs

    @cached_property
    def centre(self) -> Program:
        """One unconstrained point inside the prior's support."""
        point = make_initial_point_expression(
            free_rvs=self.model.free_RVs,
            rvs_to_transforms=self.model.rvs_to_transforms,
            # PyMC's own point for a multinomial asserts where its total is small.
            initval_strategies=self.model.rvs_to_initial_values
            | {self.model[name]: "prior" for name in self.with_total},
            return_transformed=True,
        )
        return Program(point)

    @cached_property
    def simulate(self) -> Program:
        """Draws of the first observed variable at each natural point. The last row is its last."""
        given = dict(zip(self.model.free_RVs, self._natural, strict=True))
        (draw,) = inline(clone_replace(self.model.observed_RVs[:1], given))
        if isinstance(op := draw.owner.op, RandomVariable):  # A size can defeat vectorising.
            draw = op.make_node(draw.owner.inputs[0], None, *op.dist_params(draw.owner)).outputs[1]
        return Program([draw], self._natural)

    def _forward(self, rv: Variable) -> Variable:
        transform = self.model.rvs_to_transforms[rv]
        return rv if transform is None else transform.forward(rv, *rv.owner.inputs)

    def _at_natural(self, variables: Sequence[Variable]) -> list[Variable]:
        return list(replace_rvs_by_values(variables, rvs_to_values=self._values))


def _simplify(densities: list[Variable]) -> list[Variable]:
    """Turn a bad parameter into a density of zero, and stabilise terms such as log(1 - p)."""
    include = ["local_check_parameter_to_ninf_switch", "ShapeOpt", "canonicalize", "stabilize"]
    return list(rewrite_graph(inline(densities), include))
