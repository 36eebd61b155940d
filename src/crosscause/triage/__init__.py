"""Diagnosing a whole test run: its inputs, its baseline, and its failures grouped by cause."""
