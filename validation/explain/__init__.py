"""Make a failure easy to read, and keep what plots need of the claims."""
