"""The database: tables, migrations, encryption, stored bundles and the ledger."""
