"""Train the landmark network, which also confirms faces and tells how well they are seen."""
