"""Search by meaning: the model, the LanceDB store and the work of keeping it current."""
