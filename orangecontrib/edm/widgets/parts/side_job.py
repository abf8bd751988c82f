from orangecontrib.edm.widgets.parts.background import SideJob as SideJob
