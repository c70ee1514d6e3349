"""Another library's classifier as the learner."""
