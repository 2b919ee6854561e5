"""The steps that recipes are made of. Each one that shapes a prediction can also write itself into a `Graph`."""
