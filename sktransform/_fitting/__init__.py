"""Maximum likelihood: one likelihood and one Newton method for every model."""
