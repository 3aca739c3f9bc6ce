"""What to change next: the faults that the checks and the questions found, by their cause."""
