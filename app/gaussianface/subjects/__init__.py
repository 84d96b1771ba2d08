"""Enrolled people: their storage, verification and search, lock-out and the audit trail."""
