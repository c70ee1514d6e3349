"""How results are shown: as text, in a notebook, and in a plot."""
