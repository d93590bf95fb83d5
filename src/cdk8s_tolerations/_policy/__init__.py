"""`SchedulingPolicy`: calls that the API server carries out, as pods are made.

Read `policy` first. `cel` writes the expressions, and `admission` tells the check their effect.
"""
