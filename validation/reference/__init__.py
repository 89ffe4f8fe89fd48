"""What the model itself says about a claim's subject. No reference takes a number from a claim."""
