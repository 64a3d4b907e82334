"""The Pulumi components."""
