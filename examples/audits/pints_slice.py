"""One step of PINTS's slice sampler with stepping out, on a Poisson rate."""

import numpy as np
import pints

family = "gamma_poisson"


def step(rate, y, exposure, a, b):
    shape, total = a + y.sum(), b + exposure.sum()
    sampler = pints.SliceStepoutMCMC([np.log(rate)])
    sampler.set_width([2 / np.sqrt(shape)])
    samples = []
    while len(samples) < 2:  # The first is the start.
        (u,) = sampler.ask()
        if reply := sampler.tell(shape * u - total * np.exp(u)):
            samples.append(reply[0])
    return {"rate": np.exp(samples[1][0])}
