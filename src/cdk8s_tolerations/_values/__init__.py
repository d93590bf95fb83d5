"""Tolerations, taints, label requirements and their rules, on the standard library alone.

Read `toleration` first.
"""
