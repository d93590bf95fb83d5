"""Documents and calls in, patches out. It runs without Node.

Read `calls` first, then `planning`, which is one synth from start to end.
"""
