"""Readers of what a test runner writes about a whole run: its reports and its results folder."""
