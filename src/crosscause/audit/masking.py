from crosscause.redaction import mask as masked

__all__ = ["masked"]
