"""The expected excess risk on a finite chain, without sampling.

1. Split. `subproblems` cuts a stationary regression with the plain update into its smallest parts.
2. Recur. Given the chain's move, an update is affine in the iterate and its memory. So their second moments,
   and those of the iterate's running sum, obey a linear recursion. `linear` reads its coefficients by
   running the algorithm's own `update` on linear forms, which proves that it is affine.
3. Add the covariances between Parallel SGD's instances, which see almost the same states. They obey a
   recursion of the same kind and are smooth in the instances' distance, so `quadrature` needs some hundreds
   of them at most, but all on a nearly periodic chain. Each starts from its pairs' mean law.

`endless` reads a limit off the same recursions, and `stability` finds the step at which they grow.

`routes` takes the cheapest of three ways through the recursion, and the next if its estimate of the error is
not ten times below the promised accuracy. For n states, e possible moves, and m − 1 entries in the iterates
and their memory:

    squaring   (n m²)³ log T               small chains, however sticky
    stepping   (n m + e) m² T              any chain and any schedule, at moderate T
    krylov     k (n m + e) m² + k² n m²    large chains at a constant step, with k ≤ 800 vectors;
               (n m²)³                     or by the resolvent, for plain updates; (n m)³ on a regression

`implicit` is a fourth, for `tune`, which needs few digits: (n m²)³, whatever the chain, the step and T.
`krylov_costs` foresees k from a model of the spectrum, mostly to within a fifth. A small step costs little,
but a chain that mixes slowly needs many vectors. Each round that the system remembers adds a rounding error
there, so past some 1e8 only squaring will do. On a sparse chain, each sample that is skipped costs a product.
The optimum and the residuals are float64, so a risk that should be zero can come out near 1e-32 E Y².

tests/markov/exact holds the results to a relative 1e-8 or better against enumerated paths and matrix powers
in 60 digits, and the Krylov route to 1e-6 against squaring.
"""
