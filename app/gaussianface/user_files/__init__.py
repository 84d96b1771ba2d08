"""Read the photo folders and spreadsheets that users name on the command line."""
