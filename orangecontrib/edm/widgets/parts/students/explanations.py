"""Tooltips that several widgets share."""

CRITERIA_EXPLAINED = {
    "AIC": "Fit, with a charge for each parameter. Lower is better, on the same steps.",
    "BIC": "As AIC, with a heavier charge, so it prefers simpler models.",
}
FIT_EXPLAINED = CRITERIA_EXPLAINED | {
    "Skill model": "The KC model: which skills each question needs.",
    "Answers": "Steps: first attempts that were fitted.",
    "Skills": "Knowledge components (KCs).",
    "Log likelihood": "How well the model fits these answers. Nearer to zero is better.",
    "Converged": "Whether the search for the best values came to rest.",
    "KC": "A skill, or knowledge component.",
    "Steps": "How many answers the row rests on.",
}
HEADINGS = {"KC": "Skill", "KC Model": "Skill Model", "Steps": "Answers"}
