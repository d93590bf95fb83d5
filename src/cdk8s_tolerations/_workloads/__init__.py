"""Where an object keeps its pods, and where each of their fields can be written."""
