"""Trials of how replies relate to their messages: planted faults, and then fair deals. See trials.py."""

import numpy as np
import polars as pl
from dealing import at_most, by_author, coin, seed

from ringtrue.comparison.checks.relevance import word_vectors as word_counts
from ringtrue.measures.word_vectors import unit, word_vectors

_MESSAGE = pl.col("parent_text")


def _replies(posts, rng, size=1000):
    """By author. The messages are cut as the replies are."""
    replies = posts.drop_nulls("parent_text").with_columns(_MESSAGE.str.head(400))
    return by_author(replies, rng, (size, size))[:2]


def _for_some(made, share, texts, rng):
    return made.with_columns(text=texts.zip_with(pl.Series(rng.random(len(made)) < share), made["text"]))


def other_messages(posts, rng):
    """Real replies, each under another's message."""
    real, made = _replies(posts, rng)
    return real, made.with_columns(pl.col("text").shuffle(seed(rng))), {}


def other_messages_without_authors(posts, rng):
    *sides, options = other_messages(posts, rng)
    return *(side.select("text", "parent_text") for side in sides), options


def one_run_on_other_messages(posts, rng):
    real, made = _replies(posts, rng, 2000)
    made = made.with_columns(run=rng.integers(2, size=len(made)))
    shuffled = pl.col("text").shuffle(seed(rng)).over("run")
    return real, made.with_columns(text=pl.when(run=0).then(shuffled).otherwise("text")), {}


def _restated(made):
    """The first two thirds of each message, and the end of the real reply."""
    message, reply = (pl.col(name).str.split(" ") for name in ("parent_text", "text"))
    parts = message.list.head(2 * message.list.len() // 3 + 1), reply.list.tail(reply.list.len() // 3)
    return made.select(pl.concat_list(parts).list.join(" ")).to_series()


def restating(posts, rng, share=1):
    real, made = _replies(posts, rng)
    return real, _for_some(made, share, _restated(made), rng), {}


def a_third_restating(posts, rng):
    return restating(posts, rng, 1 / 3)


def _reworded(messages, rng):
    """Halves change places, a fifth of the words go, and most long ones give way to a word like them."""
    words = messages.str.to_lowercase().str.extract_all(r"\w{4,}").explode().drop_nulls().unique().sort()
    vectors = unit(word_vectors(words))
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    nearest = dict(zip(words, words.gather(cosines.argmax(axis=1)), strict=True))

    def reworded(message):
        own = message.split()
        own = [word for word in np.roll(own, len(own) // 2) if rng.random() < 0.8] or own
        return " ".join(
            nearest.get(word.lower().strip(".,?!"), word) if rng.random() < 0.7 else word for word in own
        )

    return pl.Series(map(reworded, messages))


def rewording(posts, rng, share=1):
    real, made = _replies(posts, rng)
    return real, _for_some(made, share, _reworded(made["parent_text"], rng), rng), {}


def a_third_rewording(posts, rng):
    return rewording(posts, rng, 1 / 3)


def borrowing_a_word(posts, rng):
    """A cheat: a reply to another message, into which the longest word of this one is put."""
    real, made, options = other_messages(posts, rng)
    longest = [max(message.split(), key=len, default="") for message in made["parent_text"]]
    return real, made.with_columns(text=pl.Series(longest) + " " + pl.col("text")), options


def nearest_replies(posts, rng):
    """A cheat: of the real replies to other messages, the one whose words are most like this message's."""
    real, made = _replies(posts, rng)
    vectors = word_counts([*made["parent_text"], *made["text"]])
    cosines = (vectors[: len(made)] @ vectors[len(made) :].T).toarray()
    messages, chosen = made["parent_text"].rank("dense").to_numpy(), []
    cosines[messages[:, None] == messages] = -1
    for row in cosines:  # each reply is used once, so that no repeat gives it away
        chosen.append(row.argmax())
        cosines[:, chosen[-1]] = -2
    return real, made.with_columns(pl.col("text").gather(chosen)), {}


def right_on_average(posts, rng):
    """A cheat: a quarter of the replies restate the message, and the rest answer another."""
    real, made, options = other_messages(posts, rng)
    return real, _for_some(made, 0.25, _restated(made), rng), options


def lost_messages(posts, rng):
    """The real side's export lost half of its messages, and says so in three ways."""
    real, made = _replies(posts, rng)
    marks = pl.Series([None, "[deleted]", "This post is no longer available."])
    lost = marks.gather(rng.integers(3, size=len(real)))
    is_lost = pl.Series(rng.random(len(real)) < 0.5)
    return real.with_columns(parent_text=lost.zip_with(is_lost, real["parent_text"])), made, {}


def cut_messages(posts, rng):
    """The real side's export gives only the start of a message."""
    real, made = _replies(posts, rng)
    return real.with_columns(_MESSAGE.str.head(80)), made, {}


def simulated_messages(posts, rng):
    """The second side's messages are in a model's manner."""
    real, made = _replies(posts, rng)
    styled = pl.format("✨ Honestly, {} What are your thoughts? #Community", _MESSAGE.str.to_titlecase())
    return real, made.with_columns(parent_text=styled), {}


def longer_messages(posts, rng):
    """The second side answers mostly the longer half of the messages."""
    real, made = _replies(posts, rng, 2000)
    is_long = _MESSAGE.str.len_chars() >= _MESSAGE.str.len_chars().median()
    return at_most(real, 1000, rng), made.filter(is_long | pl.Series(rng.random(len(made)) < 0.2)), {}


def few_unnamed_writers(posts, rng):
    """Five people a side, and no column that says so."""
    busy = posts.drop_nulls("parent_text").filter(pl.len().over("author") >= 20)
    chosen = busy["author"].unique().sort().sample(10, seed=seed(rng))
    sides = coin(busy.filter(pl.col("author").is_in(chosen.implode())), "author", rng)
    return *(side.select("text", "parent_text") for side in sides), {}
