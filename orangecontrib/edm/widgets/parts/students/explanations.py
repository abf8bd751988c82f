"""Tooltips that several widgets share."""

CRITERIA_EXPLAINED = {
    "AIC": "Fit, with a charge for each parameter. Lower is better, on the same steps.",
    "BIC": "As AIC, with a heavier charge, so it prefers simpler models.",
}
