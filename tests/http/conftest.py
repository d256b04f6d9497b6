import pytest

import spec
from daemon import Daemon

Daemon.observer = spec.check_reply


@pytest.fixture(scope="session")
def hinged():
    """One daemon for all tests that need no settings of their own."""
    with Daemon() as daemon:
        yield daemon


@pytest.fixture
def start_daemon():
    """Starts daemons, taking Daemon's arguments, and stops them after the test."""
    started = []

    def start(*flags, **options):
        started.append(Daemon(*flags, **options))
        return started[-1]

    yield start
    for daemon in started:
        daemon.stop()
