"""Compares the outputs of one command on many machines, and makes one digest of them all.

`peer_output` reduces each output as it arrives. `states` compares short outputs, `logs` the kinds
of line in long ones, and `records` their numbers and times. `grouping` sorts them by their
differences, and `digest` writes the result.
"""

from truncation.fleet.digest import FleetDigest, digest_fleet
from truncation.fleet.grouping import Comparison, Member, PeerGroup, compare_fleet
from truncation.fleet.masked_outputs import MaskedOutputs
from truncation.fleet.merge import merge_by_time
from truncation.fleet.parts import compare_parts, digest_parts
from truncation.fleet.peer_output import PeerOutput, PeerReader

__all__ = [
    "Comparison",
    "FleetDigest",
    "MaskedOutputs",
    "Member",
    "PeerGroup",
    "PeerOutput",
    "PeerReader",
    "compare_fleet",
    "compare_parts",
    "digest_fleet",
    "digest_parts",
    "merge_by_time",
]
