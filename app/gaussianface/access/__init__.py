"""Who may call and who has tried: named keys, lock-out and the audit trail."""
