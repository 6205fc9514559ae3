from contextlib import closing

import pytest

from devs.core.base.locate import require_recorder
from devs.core.capture.opening import open_store


@pytest.fixture
def opened(project):
    with closing(open_store(require_recorder(str(project.root)), origin="api")) as store:
        yield store


def test_a_request_that_fails_leaves_nothing_for_the_next(opened):
    before = opened.context
    with pytest.raises(KeyError), opened.using(origin="hook", scan_until=0.0):
        opened.act_as("someone")
        assert (opened.origin, opened.acting_session, opened.context.is_scan_overdue()) == ("hook", "someone", True)
        raise KeyError
    assert opened.context == before


def test_cancelling_reaches_a_scan_in_a_nested_context(opened):
    stopped = []
    with opened.using(is_cancelled=lambda: bool(stopped)), opened.impatient():
        assert not opened.context.is_scan_overdue()
        stopped.append(True)
        assert opened.context.is_scan_overdue()
