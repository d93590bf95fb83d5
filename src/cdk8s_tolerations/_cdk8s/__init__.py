"""The cdk8s layer. Nothing else imports cdk8s, constructs or jsii, which start a Node process."""
