"""The probes of triage, and their command lines. `shello.agent.triage` runs them."""
