"""Named time zones. UTC works even where there is no zone database, as on a bare Windows."""

from datetime import UTC, tzinfo

from protocol.schema import Invalid


def zone(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    import zoneinfo  # slow to load, and most starts never need it

    try:
        return zoneinfo.ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        hint = "Name one such as Africa/Lagos. On Windows that needs `pip install tzdata`."
        raise Invalid(f"{name[:60]!r} is not a known time zone. {hint}") from None
