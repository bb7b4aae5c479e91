"""Reads JSON, YAML, `kubectl describe` and `kubectl get` tables as objects in the API's shape."""
