import pytest


@pytest.fixture(params=["fast", "uproot"])
def reader(request, monkeypatch):
    """Runs a test under each reader."""
    monkeypatch.setenv("TRIGGERSTUDY_READER", request.param)
    return request.param
