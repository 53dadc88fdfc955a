"""`brimpy serve`: Zed's HTTP API, and the calls of brimpy's own client."""
