"""Integrate parameters out of a model, one block at a time, from values of its log density."""
