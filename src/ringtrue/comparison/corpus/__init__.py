"""Who is compared with whom: the posts lined up, their samples and their folds."""
