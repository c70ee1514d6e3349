"""Playing an exported model in compiled code."""
