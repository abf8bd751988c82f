"""iAFM as an Orange learner, and its results as tables, sentences and figures."""
