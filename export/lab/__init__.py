"""The traffic lab: labelled captures of real programs, recorded in private network namespaces.

A *scenario* is a recipe, and a *take* is one recording of it. The runner starts a worker for each take in a sandbox.
There the scenario furnishes a *scene* with hosts, servers, normal *loads* and at most one attack, drawing every
setting from *dice*. The worker plays the scene while tcpdump records the monitored host's interface.
"""
