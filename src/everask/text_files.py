"""The encodings in which people save text."""

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
