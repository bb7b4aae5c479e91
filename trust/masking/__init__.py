"""Replaces the secrets in a text with short masks, the same mask for the same secret."""

from trust.masking.masker import Masker, MaskStream, looks_like_secret
from trust.masking.masks import holds_mask
from trust.masking.names import is_secret_name

__all__ = ["MaskStream", "Masker", "holds_mask", "is_secret_name", "looks_like_secret"]
