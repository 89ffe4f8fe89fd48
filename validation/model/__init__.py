"""A PyMC model on one example: its log density, and where that has mass."""
