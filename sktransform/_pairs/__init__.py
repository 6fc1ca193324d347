"""The probabilistic index model, fitted to all pairs of rows without forming them."""
