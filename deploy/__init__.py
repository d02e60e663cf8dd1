"""What runs a cluster: on real machines, or in namespaces on one."""
