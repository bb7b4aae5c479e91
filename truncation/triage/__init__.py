"""Ranks the suspects of an incident from many outputs. It reads text, and runs nothing.

files ──► analysers ──► observations ──► ranking.py ──► suspects ──► render.py

An analyser takes the files that it knows by their content, and adds to the observations:

subject     A workload, node, namespace, host or process.
problem     One thing that is wrong with a subject, with the lines that show it.
change      Something that was done to a subject, such as a rollout.
dependency  One subject needs another, so the other's trouble explains its symptoms.
suspect     A subject with its problems, ranked so that causes come before their effects.
"""
