"""Keeps one bash or zsh running for the user's typed commands.

It runs on a pseudo-terminal, and receives each command over a socket as one quoted `eval`. Escape
sequences with a nonce mark the output and the exit code. The directory and the environment come
back over the socket, so a full disk does not stop it.
"""
