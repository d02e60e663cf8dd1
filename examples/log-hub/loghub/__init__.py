"""The programs of the log hub. README.md, one folder up, says how they fit together."""
