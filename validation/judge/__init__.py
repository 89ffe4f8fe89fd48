"""From comparisons to verdicts. It knows numbers and their errors, and no model or claim."""
