"""Halves of characters: JSON and Python can carry half of an emoji, which no file or table can."""


def without_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()


def has_surrogate(text: str) -> bool:
    return without_surrogates(text) != text
