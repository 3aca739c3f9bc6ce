"""One invented forum, written as many simulators would write it, reads back as that forum."""

import csv
import json
import random
import re
import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass

import polars as pl
import pytest
import xlsxwriter

import ringtrue
from ringtrue import InputError

PEOPLE = ["egret", "marten", "sloe", "teal", "vetch", "yarrow"]
WORDS = re.findall(r"\w+", "the a our bridge market choir bakery tram opens closes needs lost early again")
NAMES = {
    "text": ["text", "content", "body", "message", "post_text", "words", "said", "Beitrag"],
    "author": [
        *("author", "poster", "account", "nickname", "agent_name", "speaker", "role", "name", "by"),
        *("source_user", "participant_id", "user.name", "OwnerUserId", "actor"),
    ],
    "id": ["id", "message_id", "uuid", "toot_id", "entry_id", "key"],
    "parent": ["parent_id", "reply_to", "in_reply_to_id", "responds_to", "target_id", "parentId", "up"],
    "thread": ["thread_id", "conv_id", "discussion_id", "conversation"],
    "time": ["created_at", "timestamp", "ts", "sent_at"],
    "turns": ["messages", "utterances", "turns", "logs", "posts", "contributions"],
    "replies": ["replies", "comments", "children"],
    "action": ["action", "action_type", "event", "type"],
}


@dataclass(eq=False)
class Post:
    number: int
    text: str
    author: str
    parent: "Post | None"

    @property
    def root(self):
        return self.parent.root if self.parent else self


class Forum:
    """The posts, and one writer's way to name and number them."""

    def __init__(self, seed, folder):
        self.rng = rng = random.Random(seed)
        self.folder, self.posts = folder, []
        for number in range(30):
            parent = self.posts[number - 5 if number < 10 else rng.randrange(number)] if number >= 5 else None
            text = f"{' '.join(rng.choices(WORDS, k=5))}, says post {number}"
            self.posts.append(Post(number, text, rng.choice(PEOPLE), parent))
        self.roots, self.comments = self.posts[:5], self.posts[5:]
        self.names = {role: rng.choice(names) for role, names in NAMES.items()}
        start, style = rng.choice([0, 1, 100]), rng.choice(["counter", "counter", "word", "uuid", "long"])
        self.is_counted = style == "counter"
        self.ids = {
            post: {
                "counter": start + post.number,
                "word": f"m{post.number}",
                "uuid": str(uuid.UUID(int=rng.getrandbits(128))),
                "long": 1_800_000_000_000_000_000 + rng.getrandbits(50),
            }[style]
            for post in self.posts
        }
        self.nobody = rng.choice([None, None, -1, ""])
        self.has_reasons = rng.random() < 0.3

    def threads(self):
        return [[post for post in self.posts if post.root is root] for root in self.roots]

    def number_apart(self):
        if self.is_counted:
            self.ids |= {post: n for posts in (self.roots, self.comments) for n, post in enumerate(posts, 1)}

    def record(self, post, *roles, **more):
        values = {
            "text": post.text,
            "author": post.author,
            "id": self.ids[post],
            "parent": self.ids[post.parent] if post.parent else self.nobody,
            "thread": f"t{post.root.number}",
            "time": f"2025-04-01T10:{post.number:02}:00Z",
        }
        fields = {self.names[role]: values[role] for role in ("text", *roles)} | more
        fields |= {"likes": post.number * 7 % 4}
        fields |= {"mood_note": f"felt rather {WORDS[post.number % 9]} then"} if self.has_reasons else {}
        return dict(
            sorted(
                fields.items(),
                key=lambda field: random.Random(field[0] + str(self.ids[self.posts[1]])).random(),
            )
        )

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.DictWriter(file, list(dict.fromkeys(field for row in content for field in row)))
                writer.writeheader()
                writer.writerows(content)
        elif path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database, database:
                for table, rows in content.items():
                    columns = list(rows[0])
                    database.execute(f"CREATE TABLE {table} ({', '.join(map(json.dumps, columns))})")
                    cells = ([row[column] for column in columns] for row in rows)
                    database.executemany(
                        f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", cells
                    )
        elif path.suffix == ".jsonl":
            path.write_text("\n".join(json.dumps(nested(row)) for row in content))
        else:
            path.write_text(json.dumps(nested(content), indent=self.rng.choice([None, 1])))
        return path

    def save_rows(self, stem, rows, suffixes=(".csv", ".json", ".jsonl")):
        return self.save(stem + self.rng.choice(suffixes), rows)


def nested(value):
    """`user.name` as an object within an object."""
    if not isinstance(value, dict):
        return list(map(nested, value)) if isinstance(value, list) else value
    whole = {}
    for name, inner in value.items():
        *way, last = name.split(".")
        holder = whole
        for step in way:
            holder = holder.setdefault(step, {})
        holder[last] = nested(inner)
    return whole


# Each layout returns what to read. Those in LINKED state who answers whom, and the others only the threads.
def flat(forum):
    rows = [forum.record(post, "id", "author", "parent", "time") for post in forum.posts]
    return forum.save_rows("forum", rows[:: forum.rng.choice([1, -1])])


def roots_that_answer_themselves(forum):
    forum.names["parent"] = "reply_to"
    own = {post: {} if post.parent else {"reply_to": forum.ids[post]} for post in forum.posts}
    return forum.save_rows(
        "forum", [forum.record(post, "id", "author", "parent", **own[post]) for post in own]
    )


def wrapped_in_a_run(forum):
    rows = [forum.record(post, "id", "author", "parent") for post in forum.posts]
    agents = [
        {"name": name, "bio": f"I am {name} and I like trams", "memories": [{"content": "I saw it rain"}]}
        for name in PEOPLE
    ]
    run = {"comment": "a trial of the new feed", "agents": agents, "output": {forum.names["turns"]: rows}}
    return forum.save("run.json", run)


def keyed_by_id(forum):
    forum.ids = {post: f"m{post.number}" for post in forum.posts}
    return forum.save(
        "forum.json", {forum.ids[post]: forum.record(post, "author", "parent") for post in forum.posts}
    )


def _tree(forum, post):
    replies = [_tree(forum, each) for each in forum.posts if each.parent is post]
    below = {forum.names["replies"]: replies} if replies or forum.nobody is None else {}
    return forum.record(post, "author", *(["id"] if forum.nobody != "" else []), **below)


def trees(forum):
    forum.number_apart()
    return forum.save_rows("forum", [_tree(forum, root) for root in forum.roots], (".json", ".jsonl"))


def trees_on_boards(forum):
    boards = [
        {"board": name, "threads": [_tree(forum, root) for root in roots]}
        for name, roots in (("a", forum.roots[:2]), ("b", forum.roots[2:]))
    ]
    return forum.save("forum.json", {"boards": boards})


def opening_post_and_comments(forum):
    forum.names["text"] = "content"
    roots = [_tree(forum, root) for root in forum.roots]
    for number, root in enumerate(roots):
        forum.save(f"pages/page_{number}.json", {"comments": root.pop(forum.names["replies"]), "post": root})
    return forum.folder / "pages"


def rounds(forum):
    steps = [
        {
            "round": n,
            "posts": [
                forum.record(post, "id", "author", "parent") for post in forum.posts[n * 10 : n * 10 + 10]
            ],
        }
        for n in range(3)
    ]
    return forum.save("run.json", {"rounds": steps}) if forum.nobody else forum.save("run.jsonl", steps)


def by_agent(forum):
    forum.names["parent"] = "reply_to"
    own = {
        name: [forum.record(post, "id", "parent") for post in forum.posts if post.author == name]
        for name in PEOPLE
    }
    agents = [{"id": n, "name": name, "posts": posts} for n, (name, posts) in enumerate(own.items())]
    return forum.save("run.json", {"agents": agents if forum.nobody else own})


def threads_that_count_from_one(forum):
    forum.names["parent"] = "reply_to"
    forum.ids = {post: n for posts in forum.threads() for n, post in enumerate(posts, 1)}
    forum.names["id"] = "id"
    own = [[forum.record(post, "id", "author", "parent") for post in posts] for posts in forum.threads()]
    if forum.nobody is None:
        return forum.save(
            "forum.json", {"threads": [{"id": n, "posts": posts} for n, posts in enumerate(own)]}
        )
    for number, posts in enumerate(own):
        forum.save(f"forum/{number}.csv", posts)
    return forum.folder / "forum"


def _events(forum, write):
    action, rows = forum.names["action"], [{"round": 0, forum.names["action"]: "round_start"}]
    for post in forum.posts:
        rows.append({action: "create_comment" if post.parent else "create_post", **write(post)})
        liked = write(post) | {forum.names["author"]: forum.rng.choice(PEOPLE)}  # with the post's own text
        follow = {forum.names["author"]: "teal", "target_user": "sloe"}
        rows.append({action: "like_post", **liked} if post.number % 2 else {action: "follow", **follow})
    return rows


def events(forum):
    return forum.save_rows("log", _events(forum, lambda post: forum.record(post, "id", "author", "parent")))


def events_with_a_payload(forum):
    def write(post):
        inner = forum.record(post, "id", "parent")
        return {forum.names["author"]: post.author, "payload": json.dumps(inner) if is_table else inner}

    is_table = forum.rng.random() < 0.5
    forum.names["text"] = forum.rng.choice(NAMES["text"][:5])
    return forum.save("log.csv" if is_table else "log.jsonl", _events(forum, write))


def _comment(forum, post):
    above = None if post.parent is post.root else forum.ids[post.parent]
    return {"post_id": forum.ids[post.root], "parent_comment_id": above}


def events_of_posts_and_comments(forum):
    def write(post):
        own = (
            {"comment_id": forum.ids[post], **_comment(forum, post)}
            if post.parent
            else {"post_id": forum.ids[post]}
        )
        return forum.record(post, "author", **own)

    forum.number_apart()
    return forum.save_rows("log", _events(forum, write))


def _tables(forum):
    forum.number_apart()
    is_plain = forum.rng.random() < 0.5

    def row(post, kind, **more):
        own = {"id" if is_plain else f"{kind}_id": forum.ids[post], "user_id": PEOPLE.index(post.author) + 1}
        return forum.record(post, "time", **own, **more)

    return {
        "users": [
            {"id" if is_plain else "user_id": n, "name": name, "bio": "I like trams a lot"}
            for n, name in enumerate(PEOPLE, 1)
        ],
        "posts": [row(post, "post") for post in forum.roots],
        "comments": [row(post, "comment", **_comment(forum, post)) for post in forum.comments],
        "memories": [{"id": 1, "user_id": 1, "content": "I saw it rain today"}],
        "likes": [{"user_id": 1, "post_id": 1}],
    }


def database(forum):
    return forum.save("run.db", _tables(forum))


def database_of_one_table(forum):
    forum.names["author"] = forum.names["author"].replace(".", "_")
    rows = [forum.record(post, "id", "author", "parent") for post in forum.posts]
    return forum.save("run.db", {"feed": rows, "settings": [{"seed": 1}]})


def workbook(forum):
    forum.names["text"], forum.ids = "content", {post: str(id) for post, id in forum.ids.items()}
    forum.folder.mkdir(parents=True)
    with xlsxwriter.Workbook(forum.folder / "run.xlsx") as book:
        for name, rows in _tables(forum).items():
            pl.DataFrame(rows).write_excel(book, name)
    return forum.folder / "run.xlsx"


def snapshots(forum):
    rows = [forum.record(post, "id", "author", "parent") for post in forum.posts]
    return forum.save("run.jsonl", [{"step": step, "posts": rows[: step * 10]} for step in (1, 2, 3)])


def tables_in_json(forum):
    return forum.save("run.json", _tables(forum))


def tables_in_a_folder(forum):
    suffix = forum.rng.choice([".csv", ".json", ".jsonl"])
    for name, rows in _tables(forum).items():
        forum.save(f"run/{name}{suffix}", rows)
    return forum.folder / "run"


def posts_and_comments_in_two_files(forum):
    forum.number_apart()
    posts = [forum.record(post, "author", post_id=forum.ids[post]) for post in forum.roots]
    comments = [
        forum.record(post, "author", comment_id=forum.ids[post], **_comment(forum, post))
        for post in forum.comments
    ]
    return [forum.save_rows("posts", posts), forum.save_rows("comments", comments)]


def a_file_a_day(forum):
    suffix = forum.rng.choice([".csv", ".json", ".jsonl"])
    for day in range(3):
        rows = [
            forum.record(post, "id", "author", "parent") for post in forum.posts[day * 10 : day * 10 + 10]
        ]
        forum.save(f"run/2025-04-0{day + 1}{suffix}", rows)
    forum.save("run/result.json", {"seed": 1, "description": "A trial of the new feed"})
    return forum.folder / "run"


def links_in_a_list_of_their_own(forum):
    forum.names["id"], forum.names["author"] = "id", "author"
    ends = forum.rng.choice([("source", "target"), ("to", "from"), ("child_id", "parent_id")])
    tables = {
        "posts": [forum.record(post, "id", "author") for post in forum.posts],
        "edges": [{ends[0]: forum.ids[post], ends[1]: forum.ids[post.parent]} for post in forum.comments],
    }
    for name, rows in tables.items():
        forum.save(f"run/{name}.csv", rows)
    return forum.rng.choice(
        [forum.folder / "run", forum.save("run.db", tables), forum.save("run.json", tables)]
    )


def comments_filed_under_their_post(forum):
    forum.number_apart()
    forum.names["text"] = "content"
    posts = [forum.record(post, "author", id=forum.ids[post]) for post in forum.roots]
    comments = {str(forum.ids[root]): [] for root in forum.roots}
    for post in forum.comments:
        own = {"id": forum.ids[post], "parent_comment_id": _comment(forum, post)["parent_comment_id"]}
        comments[str(forum.ids[post.root])].append(forum.record(post, "author", **own))
    return forum.save("run.json", {"posts": posts, "comments": comments})


def trees_under_any_name(forum):
    forum.names |= {"replies": "under", "author": "poster"}
    forum.nobody = None
    return trees(forum)


def _turns(forum):
    return [[forum.record(post, "author") for post in posts] for posts in forum.threads()]


def flat_with_threads(forum):
    return forum.save_rows("forum", [forum.record(post, "author", "thread") for post in forum.posts])


def discussions(forum):
    name = forum.rng.choice(["id", "title", forum.names["thread"]])
    rows = [
        {name: f"On the tram {n}" if name == "title" else n, forum.names["turns"]: turns}
        for n, turns in enumerate(_turns(forum))
    ]
    return (
        forum.save("run.json", {"seed": 3, "threads": rows})
        if forum.nobody
        else forum.save_rows("run", rows, (".json", ".jsonl"))
    )


def lists_of_turns(forum):
    return forum.save_rows("run", _turns(forum), (".json", ".jsonl"))


def speakers_and_texts(forum):
    pairs = [[[post.author, post.text] for post in posts] for posts in forum.threads()]
    rounds = [[{"round": n, "responses": dict([pair])} for n, pair in enumerate(own)] for own in pairs]
    own = [{"rounds": each} for each in rounds] if forum.nobody else [{"dialogue": each} for each in pairs]
    return forum.save("run.json", [{"debate_id": number, **each} for number, each in enumerate(own)])


def keyed_discussions(forum):
    keyed = {f"thread_{n}": turns for n, turns in enumerate(_turns(forum))}
    return forum.save("run.json", {"model": "small", "discussions": keyed} if forum.nobody else keyed)


def a_file_a_discussion(forum):
    turns = forum.rng.choice(NAMES["turns"][:4])
    for number, own in enumerate(_turns(forum)):
        forum.save(f"run/{number % 2}/d{number}.json", {"prompt": "You are in a town forum", turns: own})
    return forum.folder / "run"


def files_of_one_name(forum):
    for number, own in enumerate(_turns(forum)):
        forum.save(f"run/{number}/log.json", {"prompt": "You are in a town forum", "turns": own})
    return forum.folder / "run" if forum.nobody else sorted(forum.folder.glob("run/*/log.json"))


def a_table_a_discussion(forum):
    suffix = forum.rng.choice([".csv", ".json", ".jsonl"])
    for number, own in enumerate(_turns(forum)):
        forum.save(f"run/discussion_{number}{suffix}", own)
    return forum.folder / "run"


def lists_side_by_side(forum):
    rows = [
        {"speakers": [post.author for post in posts], "utterances": [post.text for post in posts]}
        for posts in forum.threads()
    ]
    return forum.save_rows("run", rows, (".json", ".jsonl"))


LINKED = [
    *(links_in_a_list_of_their_own, comments_filed_under_their_post, trees_under_any_name),
    *(flat, roots_that_answer_themselves, wrapped_in_a_run, keyed_by_id, trees, trees_on_boards),
    *(
        opening_post_and_comments,
        rounds,
        by_agent,
        threads_that_count_from_one,
        events,
        events_with_a_payload,
    ),
    *(events_of_posts_and_comments, database, database_of_one_table, tables_in_json, tables_in_a_folder),
    *(posts_and_comments_in_two_files, a_file_a_day, workbook, snapshots),
]
LAYOUTS = [
    *LINKED,
    speakers_and_texts,
    flat_with_threads,
    discussions,
    lists_of_turns,
    keyed_discussions,
    a_file_a_discussion,
    files_of_one_name,
    a_table_a_discussion,
    lists_side_by_side,
]


def read_as_advised(data, forum):
    """As the forum's writer would: of the texts that a refusal offers, the first that is theirs."""
    try:
        return ringtrue.read(data, quiet=True), False
    except InputError as refusal:
        assert "--text" in str(refusal)
        offered = re.findall(r"'([^']+)'", str(refusal))
        text = next(path for path in offered if path.endswith(forum.names["text"]))
        return ringtrue.read(data, text=text, quiet=True), True


def check(layout, seed, folder):
    """Returns whether it took advice."""
    forum = Forum(f"{layout.__name__} {seed}", folder)
    posts, is_advised = read_as_advised(layout(forum), forum)
    assert sorted(posts.select("text", "author").rows()) == sorted(
        (each.text, each.author) for each in forum.posts
    )
    threads = posts.group_by("thread").agg("text")["text"].to_list()
    assert sorted(map(sorted, threads)) == sorted(
        sorted(each.text for each in own) for own in forum.threads()
    )
    parents = {
        each.text: each.parent and each.parent.text if layout in LINKED else None for each in forum.posts
    }
    assert dict(posts.select("text", "parent_text").rows()) == parents
    assert posts["parent_id"].count() == posts["parent_text"].count()
    return is_advised


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_forum_reads_back_from_any_layout(layout, tmp_path):
    for seed in range(4):
        check(layout, seed, tmp_path / str(seed))
