"""Where an object keeps its pods, and where each of their fields can be written.

Read `sites` first, then `resolve`. `data/` and `operators` describe the custom resources.
"""
