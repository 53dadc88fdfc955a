"""What brimpy's own client and the service say to each other, beyond Zed's API."""
