"""The objects that run a datacenter's nodes."""
