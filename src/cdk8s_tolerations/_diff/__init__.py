"""Two states of manifests and pools in, their differences out.

Read `comparison` first. `evictions` decides whom a new taint evicts.
"""
