"""Search among all subjects: their templates in memory, and the rate of a whole search."""
