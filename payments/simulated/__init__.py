"""Simulated vendors, built from each vendor's documentation. No real money is behind them.

`ledger` is what they really did, `apis` what they say, and `network` how they are reached. They
share no code with the adapters, so that they can judge them.
"""
