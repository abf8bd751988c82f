from orangecontrib.edm.widgets.parts.style import ContentOrHint as ContentOrHint
