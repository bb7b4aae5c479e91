"""Sources: named services, such as Prometheus, that answer a read-only query with an output.

`protocol.py` says what a service does, `services/` has a module for each, and `registry.py` lists
them. `client.py` sends their requests, with what `credentials.py` finds. `request.py` is the way
in: it checks what the user or a model asked for, and returns the reply.
"""
