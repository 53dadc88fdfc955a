"""Text for messages and commit notes."""

MAX_TEXT = 400


def valid_text(text: str) -> str:
    """File names and arguments may hold bytes that are not UTF-8, which Python keeps as lone surrogates."""
    return text.encode(errors="replace").decode()


def plural(count: int, noun: str) -> str:
    """As `counted`, but in plain digits, for lines that programs may read."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def escape_unprintable(text: str, kept: str = "") -> str:
    """Spell out what would break a line or disguise the text, such as a right-to-left override."""
    if text.isprintable():
        return text
    return text.translate({ord(each): repr(each)[1:-1] for each in set(text) - set(kept) if not each.isprintable()})


def visible(text: str, limit: int = MAX_TEXT) -> str:
    """Escape what would break the line or disguise the text, such as a right-to-left override."""
    return escape_unprintable(text if len(text) <= limit else f"{text[:limit]}…")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def byte_size(size: float) -> str:
    if round(size) == 1:
        return "1 byte"
    for unit in ("bytes", "kB", "MB", "GB"):
        if round(size) < 1000:
            decimals = 1 if round(size, 1) < 10 and unit != "bytes" else 0
            return f"{size:.{decimals}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def period(seconds: float) -> str:
    """To three digits, which is what tells one program's timer from another's."""
    unit, length = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return f"{float(f'{seconds / length:.3g}'):g} {unit}"
