"""What `evaluate` and `cross-validate` do: test protocols, groups, and the HTML report."""
