"""The files of a cluster's machines."""
