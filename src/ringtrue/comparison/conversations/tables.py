"""The tables of conversations."""

from ringtrue.core.tables import Count, Keys, Mark, Number, Table, Text


class Conversation(Keys):
    statistic: str
    unit: Text  # what n counts, and a standard deviation is taken over: thread, reply or tie
    n_observed: Count
    n_synthetic: Count
    mean_observed: Number
    mean_synthetic: Number
    sd_observed: Number
    sd_synthetic: Number
    difference: Number  # synthetic less observed
    difference_low: Number
    difference_high: Number
    standard_error: Number
    degrees_of_freedom: Number
    p_value: Number
    q_value: Number
    adjusted_difference: Number  # between threads of like size
    adjusted_difference_low: Number
    adjusted_difference_high: Number
    effect: Number
    effect_low90: Number
    effect_high90: Number
    margin: Number
    outcome: Text
    smallest_margin: Number
    spread: Number
    spread_low90: Number
    spread_high90: Number
    spread_outcome: Text
    posts_needed: Count
    threads_needed: Count
    chance_observed: Number  # what random mixing would give
    chance_synthetic: Number
    optimised: Mark
    note: Text
    runs_needed: Count


class ByClass(Keys):
    statistic: str
    low: Count  # of the class: a thread's size, or a post's depth
    high: Count
    n_observed: Count
    n_synthetic: Count
    mean_observed: Number
    mean_observed_low: Number
    mean_observed_high: Number
    mean_synthetic: Number
    mean_synthetic_low: Number
    mean_synthetic_high: Number


class Tree(Keys):
    number: Count  # a real and a simulated tree of like size share one
    side: str
    size: Count
    depths: Text  # of its posts, joined by spaces. A post answers the nearest earlier one that is less deep


CONVERSATIONS = Table("conversations", Conversation)
SIZES = Table("conversation_sizes", ByClass, by_event=False)
DRIFT = Table("conversation_drift", ByClass, by_event=False)
TREES = Table("conversation_trees", Tree, by_event=False)
