import pytest

from grundy.store import Store
from grundy.store.settings import StoreSettings


@pytest.fixture
def store(location):
    with Store(location, settings=StoreSettings(page=3, scan_page=4, log_wait=10)) as opened:
        yield opened
