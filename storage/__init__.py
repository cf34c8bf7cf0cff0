"""Where bytes are kept: the log's lines and the private items. Knows nothing of their meaning."""


class HeadMoved(Exception):
    """Another server appended first. Catch up and decide again."""


class Unwritable(Exception):
    """A write could not be made durable, so nothing may act on it."""


class InUse(Exception):
    """Another process holds the data folder."""
