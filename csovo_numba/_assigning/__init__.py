"""The cheapest answers for many rows at once, within limits on their number and on what they spend."""
