"""From the user's files and databases to a snapshot and its data model."""
