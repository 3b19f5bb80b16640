from tests.jobs.fakes import model, restored

__all__ = ["model", "restored"]
