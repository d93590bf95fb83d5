"""One pod spec, of no kind: its tolerations, node selection, spread and requests."""
