"""`NodePool` as a value: a group of nodes, whatever file described it.

Read `pool` first. `node` has what stands behind a pool.
"""
