"""What each method of selection optimises. A good result on any of these is no evidence of realism."""

from ringtrue.core.settings import LENGTH, QUICK, STYLE
from ringtrue.measures.catalogue import LEXICAL

SIMILARITY = "similarity"
NGRAMS = "ngrams"  # and so the markers and the variety of words

_LEXICAL = (*LEXICAL, QUICK, LENGTH, STYLE)
AIMS: dict[str, tuple[str, ...]] = {
    "cosine": (SIMILARITY,),
    "forest": _LEXICAL,
    "population": (*_LEXICAL, NGRAMS),
}
