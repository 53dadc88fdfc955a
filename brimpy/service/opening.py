"""Opening a lake wherever it is."""

import os
from pathlib import Path

from brimpy.lake.lake import Lake


def service_url(location: str | Path | None) -> str | None:
    """The URL, if `location`, or else `BRIMPY_LAKE`, names a service."""
    text = str(location or os.environ.get("BRIMPY_LAKE", ""))
    return text if text.lower().startswith(("http://", "https://")) else None


def open_lake(location: str | Path | None = None) -> Lake:
    """As `Lake.open`, but it may also be behind a service."""
    if url := service_url(location):
        from brimpy.service.client.lake import RemoteLake

        return RemoteLake(url)
    return Lake.open(location)
