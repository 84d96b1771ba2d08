"""Webhooks: send entries of the audit trail to addresses that an admin has named."""
