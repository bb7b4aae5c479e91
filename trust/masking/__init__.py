"""Replaces secrets in text with short, stable masks."""

from trust.masking.masker import Masker, MaskStream, holds_mask, is_secret_name, looks_like_secret

__all__ = ["MaskStream", "Masker", "holds_mask", "is_secret_name", "looks_like_secret"]
