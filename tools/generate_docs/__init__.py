"""Writes the tables of the manual from the manifests, and checks its links."""
