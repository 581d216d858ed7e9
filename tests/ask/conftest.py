import pytest
from ask.stand_in import stand_in
from collect.conftest import seeded_tokens  # noqa: F401

from rejudge._studies.asking import runner


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(runner, "FIRST_WAIT", 0.001)
    with stand_in() as started:
        yield started
