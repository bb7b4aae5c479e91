"""Judges commands before they run (`gate`), and masks the secrets in text (`masking`)."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trust.gate.gate import Gate as Gate
    from trust.gate.hosts import hosts_named_in as hosts_named_in
    from trust.gate.patterns import PatternError as PatternError
    from trust.gate.patterns import check_pattern as check_pattern
    from trust.gate.targets import current_targets as current_targets
    from trust.gate.targets import named_target as named_target
    from trust.gate.verdict import Action as Action
    from trust.gate.verdict import CommandContext as CommandContext
    from trust.gate.verdict import GatePolicy as GatePolicy
    from trust.gate.verdict import Level as Level
    from trust.gate.verdict import Mode as Mode
    from trust.gate.verdict import Target as Target
    from trust.gate.verdict import Verdict as Verdict
    from trust.masking import Masker as Masker
    from trust.masking import MaskStream as MaskStream
    from trust.masking import holds_mask as holds_mask
    from trust.masking import looks_like_secret as looks_like_secret
    from trust.masking import without_masks as without_masks
    from trust.secret_names import is_secret_name as is_secret_name

# Each name loads on first use: a digest should not pay for the gate's imports, nor the reverse.
_NAMES_BY_MODULE = {
    "gate.gate": "Gate",
    "gate.hosts": "hosts_named_in",
    "gate.patterns": "PatternError check_pattern",
    "gate.targets": "current_targets named_target",
    "gate.verdict": "Action CommandContext GatePolicy Level Mode Target Verdict",
    "masking": "Masker MaskStream holds_mask looks_like_secret without_masks",
    "secret_names": "is_secret_name",
}

if not TYPE_CHECKING:  # or a misspelt import would pass the type check

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
