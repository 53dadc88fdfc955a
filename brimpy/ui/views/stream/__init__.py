"""A connection's content and packets, in the detail pane."""
