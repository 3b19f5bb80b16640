from tests.jobs.fakes import model, restored, untouched

__all__ = ["model", "restored", "untouched"]
