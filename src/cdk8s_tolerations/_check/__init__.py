"""What the API server and the scheduler would say of some manifests, from plain data.

Read `run` first: it has `examine` place each object's pods, and `rules` judge them.
"""
