from orangecontrib.edm.widgets.parts.controls import DATES as DATES
from orangecontrib.edm.widgets.parts.controls import EncodingChoice as EncodingChoice
from orangecontrib.edm.widgets.parts.controls import keep_western_default as keep_western_default
