"""Search by meaning: a vector for each passage, in an index that follows the store beside the word index."""
