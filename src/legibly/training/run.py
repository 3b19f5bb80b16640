"""A run's folder. An epoch is complete once its snapshot is written; the other files are made from that."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from legibly.blocks import Block
from legibly.errors import OutputError
from legibly.figures.diagnostics import plot_diagnostics
from legibly.figures.history import HistoryPlot
from legibly.figures.saving import save_figure
from legibly.files.atomic import writing
from legibly.network import save
from legibly.training.history import as_csv, best_epoch
from legibly.training.snapshots import Snapshot, read_snapshot, write_snapshot

SNAPSHOTS_KEPT = 2


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder, self._snapshots = folder, folder / "snapshots"
        self.best, self.last = folder / "model.safetensors", folder / "last.safetensors"
        self.table, self.plot = folder / "history.csv", folder / "history.png"
        self.diagnostics, self.examples = folder / "diagnostics.png", folder / "examples.png"
        self.generated, self.rehearsed = folder / "dataset", folder / "rehearsal"
        self._plot = HistoryPlot()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other processes out. The system lifts the lock if this one is killed."""
        for path in self.best, self.last, self.table, self.plot, self.diagnostics, self.examples:
            if path.exists() and not self.snapshots():
                raise OutputError(f"{path} would be replaced, and has no snapshot. Choose another folder.")
        lock = FileLock(self._snapshots / ".lock", blocking=False)
        try:
            self._snapshots.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise OutputError(f"Another process is training in {self.folder}.") from None
        except OSError as error:
            raise OutputError(f"Cannot write in {self.folder}: {error.strerror}.") from None
        try:
            _remove(list(self._snapshots.glob(".legibly-*")))  # half written when a process was killed
            yield
        finally:
            lock.release()

    def snapshots(self) -> list[Path]:
        """Oldest first."""
        paths = self._snapshots.glob("epoch-*.safetensors")
        numbered = {int(path.stem[6:]): path for path in paths if path.stem[6:].isdecimal()}
        return [numbered[epoch] for epoch in sorted(numbered)]

    def latest(self, blocks: Mapping[str, Block]) -> Snapshot | None:
        paths = self.snapshots()
        return read_snapshot(paths[-1], blocks) if paths else None

    def record(self, snapshot: Snapshot) -> None:
        write_snapshot(snapshot, self._snapshots / f"epoch-{snapshot.history[-1].epoch:04}.safetensors")
        self.publish(snapshot)

    def publish(self, snapshot: Snapshot) -> None:
        """Bring the other files up to the latest snapshot. Resuming repeats it, in case it was cut short."""
        history = snapshot.history
        if best_epoch(history) is history[-1]:
            save(snapshot.model, self.best)
        save(snapshot.model, self.last)
        with writing(self.table) as temporary:
            temporary.write_text(as_csv(history), encoding="utf-8")
        save_figure(self._plot.showing([vars(epoch) for epoch in history]), self.plot)
        if snapshot.settings["diagnostics"] and (measured := [epoch for epoch in history if epoch.power]):
            save_figure(plot_diagnostics([vars(epoch) for epoch in measured]), self.diagnostics)
        _remove(self.snapshots()[:-SNAPSHOTS_KEPT])


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # a file that stays costs only space
            path.unlink()
