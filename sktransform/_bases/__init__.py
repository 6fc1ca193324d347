"""The forms that the transformation h can take."""
