"""A model that is already fitted, or its scores, as the learner."""
