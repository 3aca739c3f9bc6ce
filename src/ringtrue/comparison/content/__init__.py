"""What the posts are about, and which side they take."""
