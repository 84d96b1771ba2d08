"""SCIM 2.0: the people and groups that a company's directory keeps up to date."""
