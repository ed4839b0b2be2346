"""Why a reply is unsure."""
