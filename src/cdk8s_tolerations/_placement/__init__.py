"""The scheduler's model: for one pod and some pools, a `PoolFit` for each pool.

It knows no rule and no wording. Read `fit` first, then `scheduler` and `placement`.
"""
