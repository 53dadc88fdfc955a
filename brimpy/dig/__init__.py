"""The most common values of fields in a stream of messages."""
