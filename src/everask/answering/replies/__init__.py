"""The reply, its highlights, edits and HTML."""
