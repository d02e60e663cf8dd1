"""The machines of deploy/cluster, as namespaces on this one."""
