from crosscause.redaction.keys import keep_secret, masked, masked_command, storable, without_keys

__all__ = ["keep_secret", "masked", "masked_command", "storable", "without_keys"]
