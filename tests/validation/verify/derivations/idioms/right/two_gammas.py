"""A Beta variate from two Gammas."""

family = "beta_binomial"


def draw(y, trials, a, b, rng):
    successes, failures = rng.gamma(a + y.sum()), rng.gamma(b + (trials - y).sum())
    return {"p": successes / (successes + failures)}
