"""Real counterparts for tests of the live sensor, on hosts in network namespaces that have no way out."""
