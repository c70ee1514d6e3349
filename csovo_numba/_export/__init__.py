"""A fitted model outside its estimator: its plain description, the player of that, and its C source."""
