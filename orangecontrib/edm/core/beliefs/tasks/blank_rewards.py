"""The reward that a believed move brings, where its row leaves that blank."""

from collections import defaultdict

import numpy as np

from orangecontrib.edm.core.beliefs.tasks.task import Outcome


class RealRewards:
    """The rewards of the Task sheet, by where a move leads and by which action makes it."""

    def __init__(self, table: np.ndarray, outcomes: list[tuple[Outcome, ...]]) -> None:
        self._live_states = table.shape[1]
        self._by_next: dict[int, set[float]] = defaultdict(set)
        self._by_action: list[list[float]] = [[] for _ in table]  # of the moves that do not end
        self._of_ends: set[float] = set()
        for (action, _), move in np.ndenumerate(table):
            for following, _, reward in outcomes[move]:
                self._by_next[following].add(reward)
                if following < self._live_states:
                    self._by_action[action].append(reward)
                else:
                    self._of_ends.add(reward)
        self._prices = [set(rewards) for rewards in self._by_action]
        self._of_steps = set().union(*self._prices)
        self._actions_have_prices = all(len(prices) <= 1 for prices in self._prices)

    def possible(self, action: int, following: int, real: tuple[Outcome, ...]) -> set[float]:
        """The rewards that the sheet suggests for the action leading there. One settles it.

        `real` is what the action really does in the same state.
        """
        own = {reward for to, _, reward in real if to == following}
        arriving, price = self._by_next.get(following, set()), self._prices[action]
        if following >= self._live_states:
            return own or arriving or self._of_ends
        is_priced = self._actions_have_prices and len(self._by_action[action]) > 1
        return own or (
            price if is_priced and len(arriving) > 1 else arriving or price or self._of_steps
        )
