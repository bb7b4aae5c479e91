"""Finds what is wrong with a Linux host, and what changed on it.

files ──► readers/ ──► facts ──► one `Host` for each machine ──► checks/ ──► problems and changes
"""
