"""Documents and calls in, edits out. It runs without Node."""
