"""Readers for the files that describe node pools.

Read `load` first. All that is known of one cloud stands in its module of `platforms`.
"""
