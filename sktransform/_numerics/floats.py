"""Stand-ins for 0 and infinity, and the allowance for rounding in sums."""

#: About the least and the largest positive float. They keep a divisor, a log or an end finite.
TINY, HUGE = 1e-300, 1e300
#: As good as infinite on the latent scale, while its square and cube are still finite.
REMOTE = 1e100
#: Shares that are summed in another order differ by less. It keeps that from moving a quantile.
ALLOWANCE = 1e-9
