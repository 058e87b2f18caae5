"""Stop a training run at a chosen step, through its `track` argument."""


class Stopped(Exception):
    pass


class Steps:
    """A `track` that lists the training steps as they begin, and raises `Stopped` at step `stop_at`."""

    def __init__(self, stop_at=None):
        self.begun, self._stop_at = [], stop_at

    def __call__(self, items, total, description):
        return self._watch(items) if description.startswith("Training") else items

    def _watch(self, steps):
        for step in steps:
            if step == self._stop_at:
                raise Stopped
            self.begun.append(step)
            yield step
