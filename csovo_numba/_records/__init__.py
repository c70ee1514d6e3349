"""Records, the immutable pieces of a fitted model, and the versioned file that holds them."""
