"""Redaction by value: find each secret once, then give it the same mask wherever it appears."""
