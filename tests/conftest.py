"""Fresh processes that compile everything again start with the session, so that they run beside the other tests."""

import pytest

from common import output_of, start


def pytest_configure(config):
    config.addinivalue_line("markers", "ahead(code, *arguments, **environment): run early; `printed` is its output")


@pytest.fixture(scope="session", autouse=True)
def processes_ahead(request):
    processes = {}
    for test in request.session.items:
        if mark := test.get_closest_marker("ahead"):
            processes[test.nodeid] = start(*mark.args, **mark.kwargs)
    yield processes
    for process in processes.values():  # the session may have stopped before their tests
        with process:
            process.kill()


@pytest.fixture
def printed(request, processes_ahead):
    return output_of(processes_ahead[request.node.nodeid], timeout=900)
