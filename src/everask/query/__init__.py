"""Terms, the query algebra, its plain words, and comparison of answer sets."""
