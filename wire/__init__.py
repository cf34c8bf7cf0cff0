"""HTTP in and out, and WebSocket. Knows nothing of Remit."""
