"""The live incident page: the report's pieces, and a viewer of outputs, served on 127.0.0.1."""
