"""Runs the app and the world around it. None of this is in a case's source."""
