"""Every format that is known by name, in the order in which they are tried."""

from ringtrue.posts.platforms import reddit
from ringtrue.posts.platforms.declaration import YES, Coded, Declared, Drop, Simulator
from ringtrue.posts.platforms.generated import GENERATED
from ringtrue.posts.platforms.messengers import MESSENGERS, TELEGRAM
from ringtrue.posts.platforms.networks import BLUESKY, NETWORKS, WIKIS, YOUTUBE
from ringtrue.posts.platforms.research import CHAT, CONVOKIT, QUALTRICS, SURVEYMONKEY
from ringtrue.posts.platforms.simulators import OASIS, YSOCIAL
from ringtrue.posts.platforms.whatsapp import WHATSAPP
from ringtrue.posts.platforms.x import TWEETS, VERSION_2

CODED: tuple[Coded, ...] = (reddit.FORMAT, VERSION_2, BLUESKY, TELEGRAM, YOUTUBE, CONVOKIT, CHAT)
DECLARED: tuple[Declared, ...] = (
    *TWEETS,
    *NETWORKS,
    *MESSENGERS,
    WHATSAPP,
    *GENERATED,
    QUALTRICS,
    SURVEYMONKEY,
)
SIMULATORS: tuple[Simulator, ...] = (OASIS, YSOCIAL)

_KINDS = (
    "type kind action action_type activity_type relationship verb tweet_type post_type status_type hit_type "
    "interaction_type engagement_type reference_type sourcetweet_type referenced_tweets.type "
    "referenced_tweets[0].type referenced_tweet_type message_type content_type"
)
# In any table. `retweeted` is no such mark: it says whether the collector's own account retweeted the post.
REPOSTS = (
    Drop("repost", "is_retweet is_repost is_reblog is_rt is_retweet_status", YES),
    Drop("repost", "retweet repost reblog", "^(?:true|yes)$"),  # 1 may be a count
    Drop(
        "repost",
        "retweeted_status retweeted_status.id retweeted_status.id_str retweeted_id retweeted_tweet_id "
        "retweet_status_id retweet_id retweet_tweetid retweetedTweet retweetedTweet.id retweet_of repost_of "
        "repost_of_id reposted_post_id reblog.id reblog_of_id retweeted_from reposted_from retweeted_user "
        "retweeted_user_id retweeted_username retweeted_screen_name retweet_screen_name retweet_user_id",
        unless=Drop("", _KINDS, "^quote"),
    ),
    Drop("repost", _KINDS, "^(?:x |twitter )?(?:retweet|repost|reblog)(?:ed)?$"),
    Drop("forwarded", "fwd_from"),
    Drop("other action", "is_like", YES),
    WIKIS,
)


def manual() -> str:
    """The list of formats in docs/inputs.md."""
    formats: list[Coded | Declared | Simulator] = [*CODED, *DECLARED, *SIMULATORS]
    rows = (
        f"- **{each.name}:** {each.give}.{f' {each.note}.' if each.note else ''}"
        for each in sorted(formats, key=lambda each: each.name.casefold())
    )
    return "\n".join(rows)


if __name__ == "__main__":
    print(manual())
