"""Write a simulated room's Spaceship logs into one zip: ``python tools/make_room_sample.py``."""

from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from orangecontrib.edm import builtin_task
from orangecontrib.edm.api.samples import SAMPLES
from orangecontrib.edm.api.tables import to_frame
from orangecontrib.edm.core.beliefs.tasks.log import GAME

task = builtin_task("spaceship", code="otter")
log = to_frame(task.simulate(12, 6, seed=1, betas=[1, 2, 4], correct=0.7, learners=0.5))
log["Step"], log[GAME] = log["Step"].astype(int), task.stamp

with ZipFile(SAMPLES / "simulated_room.zip", "w") as archive:
    for number, (_, own) in enumerate(log.groupby("Student"), 1):
        # The last two players have the same name.
        own = own.replace({"Student": {"simulated 12": "simulated 11"}})
        text = own.to_csv(index=False, lineterminator="\n")
        archive.writestr(ZipInfo(f"log {number:02}.csv"), text, ZIP_DEFLATED)
