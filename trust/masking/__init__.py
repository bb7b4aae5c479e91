"""Replaces the secrets in a text with short masks, the same mask for the same secret.

`masker` is the way in. The `scanner` runs the `rules` that `detectors/` and `tables/` define, and
those that need state start one of the `readers`. `values` judges what a rule has found.
"""

from trust.masking.masker import Masker, MaskStream, looks_like_secret
from trust.masking.masks import holds_mask, without_masks

__all__ = ["MaskStream", "Masker", "holds_mask", "looks_like_secret", "without_masks"]
