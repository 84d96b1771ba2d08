"""From a photo to a verdict, in one process and without a database."""
