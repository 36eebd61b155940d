"""Finds secrets and masks them. `mask` is for loose text, and a `Redactor` for texts that belong together."""

from crosscause.redaction.redactor import Redactor, mask, mask_source

__all__ = ["Redactor", "mask", "mask_source"]
