"""The user's y, X and weights, as the arrays that the numerical layers work on."""
