"""The interactive shell: the prompt, routing, slash commands and drawing."""
