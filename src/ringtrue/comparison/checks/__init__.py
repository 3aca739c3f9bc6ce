"""Checks on the comparison itself: faults that would make the other figures misleading."""
