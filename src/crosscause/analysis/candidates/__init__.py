"""Possible causes of one failed step. They carry named features; `analysis.choice` weighs them."""
