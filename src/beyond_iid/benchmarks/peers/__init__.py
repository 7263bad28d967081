"""The Markov simulations as one would write them well with other tools.

A simulation returns the excess risk of every replicate's tail average. It iterates on w - w*, from a start
of ones, in float64, and makes its own random numbers with the fastest generator that its tool has.
`on_axes` promises features e₁ … e_d and a response of pure noise, so that a step touches one coordinate.
"""
