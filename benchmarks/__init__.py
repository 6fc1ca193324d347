"""Speed, accuracy and simulation studies. Each runs as ``python -m benchmarks.NAME``."""
