"""The `cdk8s-tolerations` command: files, output and exit codes.

It starts no Node process. Read `main` first.
"""
