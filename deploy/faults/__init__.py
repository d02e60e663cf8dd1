"""The fault test: real clients on the lab's cluster, while its machines fail."""
