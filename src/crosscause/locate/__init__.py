"""Finds the source lines behind a report, with no model."""
