"""Zed's HTTP API."""
