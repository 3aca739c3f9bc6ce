"""From one input's cells to rows of the posts table: roles, times and filters."""
