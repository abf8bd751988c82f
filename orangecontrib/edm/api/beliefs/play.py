"""Playing a task, with the record of play as tables."""

from Orange.data import Table

from orangecontrib.edm.api.beliefs.logs import log_table, stated_table
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.core.beliefs.play.game import UNNAMED as UNNAMED
from orangecontrib.edm.core.beliefs.play.game import Game, PlayedEpisode
from orangecontrib.edm.core.beliefs.play.game import Phase as Phase
from orangecontrib.edm.core.beliefs.tasks.log import GAME
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.writing import write_workbook

# Among a played log's attributes: who moved last, and whether they have yet to finish playing.
LATEST_PLAYER, STILL_PLAYING = "latest player", "still playing"
MID_GAME = "mid-game"  # whether they are at it now, and must not be shown the answers


class Play(Game):
    """Play a task with `start`, `press` and, for plans, `carry_out`.

    Parameters
    ----------
    task : from `builtin_task` or `read_task`.
    episodes : the `episodes` of earlier play, which this adds to.
    seed : decides the starts, and the outcomes of chance.

    Examples
    --------
    >>> play = Play(builtin_task("negative numbers"), seed=0)
    >>> play.give_name("Ada")
    >>> play.press("+1")
    >>> play.log().get_column("Student").tolist()
    ['Ada']
    """

    def __init__(
        self, task: MDPTask, episodes: list[PlayedEpisode] | None = None, *, seed: int | None = None
    ) -> None:
        self.mdp_task = task
        record = [] if episodes is None else episodes
        super().__init__(task.core, record, longest=task.longest(), seed=seed)

    def log(self, player: str | None = None) -> Table | None:
        """What everyone or one player has played, or None if nothing has been."""
        record = self.record(player)
        if record.empty:
            return None
        table = log_table("Played log", record)
        table.attributes[LATEST_PLAYER] = record["Student"].iloc[-1]
        return table

    def stated_beliefs(self) -> Table | None:
        """What players said they believed in each episode, or None if they said nothing."""
        return stated_table(self.record())

    def save(
        self, path: PathLike, *, everyone: bool = False, progress: Progress = no_progress
    ) -> None:
        """Write the present player's log, or `everyone`'s, as an .xlsx workbook.

        `read_action_log` pools such files, and counts play that is in two of them once.
        """
        record = self.record(None if everyone else self.player)
        if record.empty:
            raise InputError("Nothing has been played yet, so there is no log to save.")
        record[GAME] = self.mdp_task.stamp
        write_workbook(path, {"Log": record.to_dict("list")}, ["Step"], progress)
