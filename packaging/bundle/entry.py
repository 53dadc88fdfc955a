"""Where the bundled application starts, for the user and for its own worker processes."""

import multiprocessing
import os
import sys


def restore_environment() -> None:
    """Wireshark, Zeek and Suricata must load the system's libraries and Qt plug-ins, not the bundle's.

    This process has read the variables already, and Qt also has its plug-ins' folder from an embedded qt.conf.
    """
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
        # A worker would otherwise count on having inherited them.
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


if __name__ == "__main__":
    restore_environment()
    if sys.stdout is None:  # A Windows program that has no console.
        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    from brimpy.__main__ import main

    multiprocessing.freeze_support()
    sys.exit(main())
