"""The society behind the posts: who posts, to whom and when, and how that changes through a run."""
