from orangecontrib.edm.widgets.parts.style import Finding as Finding
