"""One module for each service. A deploy starts its processes anew from that module."""
