"""The commands. Each imports its heavy parts as it runs, so serving loads no training code."""
