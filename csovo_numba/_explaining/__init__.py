"""Why a model answers as it does: Shapley values of a row, and what each column is worth."""
