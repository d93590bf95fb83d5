"""The constructs, and the bridge that edits what cdk8s renders.

Nothing else imports cdk8s, constructs or jsii, which start a Node process.
Read `scheduling` first, then `bridge`.
"""
