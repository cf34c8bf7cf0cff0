"""The books desk: month-end close on the exports of any accounting system."""
