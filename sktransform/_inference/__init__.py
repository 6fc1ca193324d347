"""Covariances, confidence limits, tests and tables."""
