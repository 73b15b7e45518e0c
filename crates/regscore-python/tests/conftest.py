import os

import pytest

from bucket import serving

pytest.register_assert_rewrite("support")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder, and none of the user's settings for any store."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "AZURE_"))]:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.fixture
def bucket(here, monkeypatch):
    """The current folder as s3://lake."""
    with serving(here) as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server
