"""Enrolled people: their details, consent, faces and tries."""
