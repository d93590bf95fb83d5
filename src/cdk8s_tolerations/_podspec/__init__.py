"""One pod spec, of no kind: its tolerations, node selection, spread and requests.

Read `merge` first: it is the one place that decides a list of tolerations.
"""
