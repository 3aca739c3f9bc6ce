"""What is done to the text of a post before anything is measured."""
