"""Runs the real gate, log and desks under faults that a seed chooses, and judges the result.

`machine` is the server on a failing `disk`, network and clock, with `phones` that fail too. `crowd`
and `errands` are the people and assistants who use it. `judge` holds the promises, and `bugs` shows
that the judge can tell when one is broken.
"""
