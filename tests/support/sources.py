"""Asks a source in this process, as `shello source` does."""

import os
from pathlib import Path

import yaml

from shello.settings import load_settings
from shello.sources.request import SourceRequest, ask_source
from tests.support.settings import write_user


def configure(**sources):
    """Writes the sources to the user's settings, and returns the settings."""
    write_user(Path.home(), yaml.safe_dump({"sources": sources}))
    return load_settings(Path.home())


def ask(config, query="", env=None, **options):
    """Returns the reply of a source named `it`."""
    request = SourceRequest("it", query, **options)
    return ask_source(request, configure(it=config), os.environ | (env or {}))
