import pytest

from scans import DATA

_ROWS = []


def pytest_collection_modifyitems(items):
    if not DATA.is_dir():
        for item in items:
            item.add_marker(pytest.mark.skip(reason="LESIONKIT_DATA has no real scans"))


@pytest.fixture
def report():
    """Adds a row, as a dict, to the tables printed at the end."""
    return _ROWS.append


def pytest_terminal_summary(terminalreporter):
    for columns in dict.fromkeys(tuple(row) for row in _ROWS):
        lines = [
            columns,
            ["---"] * len(columns),
            *(r.values() for r in _ROWS if tuple(r) == columns),
        ]
        terminalreporter.write_line("")
        for cells in lines:
            terminalreporter.write_line(f"| {' | '.join(map(str, cells))} |")
