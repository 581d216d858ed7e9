import pytest

from rejudge._planning.plan.codings import analysis as codings
from rejudge._planning.plan.rankings import analysis as rankings


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(codings, "_DRAWS", 720)
    monkeypatch.setattr(rankings, "_DRAWS", 200)
