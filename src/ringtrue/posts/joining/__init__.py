"""From the rows of each input to one table: parents, threads, periods and sides."""
