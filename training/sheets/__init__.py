"""Model-written questions over spreadsheets, with their SQL, for training a parser. See README.md here."""
