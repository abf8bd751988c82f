"""The Additive Factors Model, with and without slips."""
