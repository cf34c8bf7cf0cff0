"""One adapter for each vendor's HTTP API, behind the interface in `vendor`."""
