"""The database: its tables, migrations, encryption, stored bundles, backups and maintenance."""
