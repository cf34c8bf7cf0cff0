"""Reading what accounting systems export."""

from books.reading.table import FILE_BYTES_MAX, File, Unreadable, files_at

__all__ = ["FILE_BYTES_MAX", "File", "Unreadable", "files_at"]
