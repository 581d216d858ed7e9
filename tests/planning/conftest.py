import pytest

from rejudge._planning.plan.codings import analysis as codings


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(codings, "_DRAWS", 720)
