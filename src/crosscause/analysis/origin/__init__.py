"""Where a failed, slow or wrong request went wrong: followed down its spans, or through the logs."""
