"""Checks on the comparison itself: findings that would make the other figures misleading."""
