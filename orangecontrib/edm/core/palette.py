"""Okabe and Ito's colours, which colour-blind people can tell apart, on light or dark."""

COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#999999")
