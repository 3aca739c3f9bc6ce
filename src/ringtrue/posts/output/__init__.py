"""Writing a posts table, with or without pseudonyms."""
