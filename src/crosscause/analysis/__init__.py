"""The diagnosis engine: from the evidence of a failed test to a verdict."""
