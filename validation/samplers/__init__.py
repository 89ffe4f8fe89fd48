"""A sampler's code beside the model: exactly, by steering its noise, or else statistically."""
