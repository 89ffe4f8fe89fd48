"""What crosscheck needs to compute from a PyMC model, as graphs that serve any data."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.initial_point import make_initial_point_expression
from pymc.logprob.basic import transformed_conditional_logp
from pymc.logprob.utils import replace_rvs_by_values
from pytensor.graph import Variable, rewrite_graph
from pytensor.graph.replace import clone_replace
from pytensor.tensor.random.op import RandomVariable

from validation.errors import InputError
from validation.model.backend.interpreter import Program, inline
from validation.model.backend.normalisation import has_own_transform

# By default PyTensor stores a literal such as 2.5 in single precision, and takes its logarithm so.
double_precision = pytensor.config.change_flags(cast_policy="numpy+floatX")


class Graphs:
    """A model's densities and transforms. Each is built when it is first needed.

    A point is either *natural*, with each parameter as the model declares it, or
    *unconstrained*, as the sampler sees it.
    """

    def __init__(self, model: pm.Model) -> None:
        if not model.free_RVs:
            raise InputError("the model has no free parameter")
        for rv in model.free_RVs:
            if not rv.dtype.startswith("float"):
                raise InputError(
                    f"the parameter {rv.name!r} is discrete, which NUTS and the bridge cannot "
                    "sample. Sum it out of the model, for example with pm.Mixture"
                )
        self.model = model
        self.parameters: list[str] = [rv.name for rv in model.free_RVs]
        self.derived: list[str] = [variable.name for variable in model.deterministics]
        self.unconstrained = [model.rvs_to_values[rv] for rv in model.free_RVs]
        self._natural = [rv.type(rv.name) for rv in model.free_RVs]
        self._values = model.rvs_to_values | dict(zip(model.free_RVs, self._natural, strict=True))

    @cached_property
    def sampling_logp(self) -> Variable:
        """log p(data, parameters) with the Jacobian, at an unconstrained point."""
        with double_precision:
            return _simplify(self.model.logp())

    @cached_property
    def logp(self) -> Program:
        return Program([self.sampling_logp], self.unconstrained)

    @cached_property
    def joint(self) -> Program:
        """log p(data, parameters) at a natural point."""
        with double_precision:
            terms = transformed_conditional_logp(
                self.model.basic_RVs, rvs_to_values=self._values, rvs_to_transforms={}
            )
            # A transform such as `ordered` confines a parameter to less than its prior's support.
            confined = [rv for rv in self.model.free_RVs if has_own_transform(self.model, rv)]
            walls = [pt.where(pt.isnan(self._forward(rv)).any(), -np.inf, 0.0) for rv in confined]
            terms += self._at_natural([*self.model.potentials, *walls])
            return Program([_simplify(sum(term.sum() for term in terms))], self._natural)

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
    def log_jacobians(self) -> Program:
        """Each parameter's, at an unconstrained point."""
        with double_precision:
            terms = [
                pt.zeros(())
                if (transform := self.model.rvs_to_transforms[rv]) is None
                else transform.log_jac_det(value, *rv.owner.inputs).sum()
                for rv, value in zip(self.model.free_RVs, self.unconstrained, strict=True)
            ]
            return Program(self.model.replace_rvs_by_values(terms), self.unconstrained)

    @cached_property
    def derive(self) -> Program:
        return Program(self._at_natural(self.model.deterministics), self._natural)

    @cached_property
    def centre(self) -> Program:
        """One unconstrained point inside the prior's support."""
        point = make_initial_point_expression(
            free_rvs=self.model.free_RVs,
            rvs_to_transforms=self.model.rvs_to_transforms,
            initval_strategies=self.model.rvs_to_initial_values,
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


def _simplify(logp: Variable) -> Variable:
    """Turn a bad parameter into a density of zero, and stabilise terms such as log(1 - p)."""
    include = ["local_check_parameter_to_ninf_switch", "ShapeOpt", "canonicalize", "stabilize"]
    return rewrite_graph(inline([logp])[0], include)
