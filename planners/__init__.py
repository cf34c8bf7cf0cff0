"""From what a person says to the tools to call: a deterministic router, or a model."""
