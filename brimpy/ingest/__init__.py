"""Loads that go on, or that keep their input: following logs and topics, the archive, and re-indexing."""
