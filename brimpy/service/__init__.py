"""The HTTP service over a lake, and the lake that is its client."""
