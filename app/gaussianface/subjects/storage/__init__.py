"""The database: its tables, migrations, encryption, stored bundles and maintenance."""
