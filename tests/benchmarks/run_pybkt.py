"""Times pyBKT on a CSV file, and prints its seconds and log likelihoods as JSON.

pyBKT's wheel is its slow pure-Python build, and does not import beside a recent scikit-learn. So
this runs in an environment of its own, which `PYBKT_PYTHON` names:

    pip install scikit-learn==1.6.1 numpy pandas requests setuptools wheel
    pip install --no-build-isolation --no-binary pyBKT --no-deps pyBKT==1.4.3
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import pyBKT.fit.E_step  # noqa: F401, only the C++ build has it
from pyBKT.models import Model

answers, results = pd.read_csv(sys.argv[1]), []
for forgets in False, True:
    times = []
    for parallel in True, False:
        model, start = Model(seed=0, num_fits=5, parallel=parallel), time.perf_counter()
        model.fit(data=answers, forgets=forgets)
        times.append(time.perf_counter() - start)
    predicted = model.predict(data=answers)
    right = predicted.correct_predictions
    results.append([min(times), np.log(np.where(predicted.correct, right, 1 - right)).sum()])
print(json.dumps(results))
