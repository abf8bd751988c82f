"""Each language's tokens and checks. A new language is a file here and an entry in `DIALECTS`."""

from orangecontrib.edm.core.programs.feedback.languages.c import C
from orangecontrib.edm.core.programs.feedback.languages.java import JAVA
from orangecontrib.edm.core.programs.feedback.languages.python import PYTHON

#: By `Language.name`.
DIALECTS = {"python": PYTHON, "c": C, "java": JAVA}
