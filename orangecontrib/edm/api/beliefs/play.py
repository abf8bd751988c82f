"""Playing a task, with the record of play as tables."""

from itertools import zip_longest

from Orange.data import Table

from orangecontrib.edm.api.beliefs.logs import known_table, log_table
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.core.beliefs.play.game import Episode, Game
from orangecontrib.edm.core.beliefs.tasks.labels import texts

LATEST_PLAYER = "latest player"  # among a log's attributes


class Play(Game):
    """Play a task with `start`, `press` and, for plans, `carry_out`."""

    def __init__(
        self, task: MDPTask, episodes: list[Episode] | None = None, *, seed: int | None = None
    ) -> None:
        record = [] if episodes is None else episodes
        super().__init__(task.core, record, longest=task.longest(), seed=seed)

    def log(self) -> Table | None:
        """What has been played, or None if nothing has."""
        rows = [
            (episode["player"], number, step, state, action)
            for number, episode in self.numbered_episodes()
            for step, (state, action) in enumerate(
                zip_longest(episode["states"], episode["actions"], fillvalue=""), 1
            )
        ]
        if not rows:
            return None
        table = log_table("Played log", *zip(*rows, strict=True))
        table.attributes[LATEST_PLAYER] = self.episodes[-1]["player"]
        return table

    def stated_beliefs(self) -> Table | None:
        """What players said they believed in each episode, or None if they said nothing."""
        rows = [
            (episode["player"], topic, belief, number)
            for number, episode in self.numbered_episodes()
            for topic, belief in episode["beliefs"].items()
        ]
        return known_table("Stated beliefs", *map(texts, zip(*rows, strict=True))) if rows else None
