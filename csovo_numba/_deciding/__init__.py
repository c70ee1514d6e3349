"""From probabilities to answers: prices, promises, and the limits of one call."""
