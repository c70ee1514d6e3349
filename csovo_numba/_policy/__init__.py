"""`PolicyTree`: the small tree of least cost, and its rules as text, as a plot and as SQL."""
