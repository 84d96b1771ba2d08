"""Export, import, and the ledger that keeps a restore from undoing an erasure."""
