"""The views of a table. A learner asks for one, and its encoding is stored with the fitted scorer."""
