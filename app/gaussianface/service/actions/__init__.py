"""One function for each thing that a caller can do. Every API calls these.

Each arranges the checks, the worker and the transaction, and takes the request's `Context` first.
"""
