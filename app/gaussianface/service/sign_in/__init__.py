"""Signing in from a browser: the provider, the cookies, and the page that explains a refusal."""
