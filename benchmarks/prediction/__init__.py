"""Predictions on real data, beside the tools that one would use instead."""
