"""The one road to a write: decide, record, then act. Start with `gate.road`."""
