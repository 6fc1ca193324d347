"""A fitted model and a batch of rows, as conditional distributions."""
