"""Vector arithmetic for compiled code: lanes, register tiles, packed panels and row access."""
