"""Classifiers that try to tell the sides apart, and how they are scored."""
