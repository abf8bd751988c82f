"""Playing a task, with the record of play as tables."""

from itertools import zip_longest

from Orange.data import Table

from orangecontrib.edm.api.beliefs.logs import log_table, stated_table
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.core.beliefs.play.game import Episode, Game
from orangecontrib.edm.core.beliefs.play.room import saved_columns
from orangecontrib.edm.core.beliefs.tasks.workbook import write_workbook
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.progress import Progress, no_progress

# Among a played log's attributes: who moved last, and whether they have yet to finish playing.
LATEST_PLAYER, STILL_PLAYING = "latest player", "still playing"
MID_GAME = "mid-game"  # whether they are at it now, and must not be shown the answers


class Play(Game):
    """Play a task with `start`, `press` and, for plans, `carry_out`."""

    def __init__(
        self, task: MDPTask, episodes: list[Episode] | None = None, *, seed: int | None = None
    ) -> None:
        self.mdp_task = task
        record = [] if episodes is None else episodes
        super().__init__(task.core, record, longest=task.longest(), seed=seed)

    def log(self, player: str | None = None) -> Table | None:
        """What everyone or one player has played, or None if nothing has been."""
        rows = [
            (episode["player"], number, step, state, action)
            for number, episode in self.numbered_episodes(player)
            for step, (state, action) in enumerate(
                zip_longest(episode["states"], episode["actions"], fillvalue=""), 1
            )
        ]
        if not rows:
            return None
        table = log_table("Played log", *zip(*rows, strict=True))
        table.attributes[LATEST_PLAYER] = rows[-1][0]
        return table

    def stated_beliefs(self) -> Table | None:
        """What players said they believed in each episode, or None if they said nothing."""
        return stated_table(
            [
                (episode["player"], topic, belief, number)
                for number, episode in self.numbered_episodes()
                for topic, belief in episode["beliefs"].items()
            ]
        )

    def save(
        self, path: PathLike, *, everyone: bool = False, progress: Progress = no_progress
    ) -> None:
        """Write the present player's log, or `everyone`'s, as an .xlsx workbook.

        `read_action_log` pools such files, and counts play that is in two of them once.
        """
        episodes = self.numbered_episodes(None if everyone else self.player)
        columns = saved_columns(episodes, self.mdp_task.stamp)
        write_workbook(path, {"Log": columns}, progress)
