import threading
import time

import pytest

from grundy.threads import CORES, MAX_PIPELINED, free_cores, in_parallel, in_pipeline


def test_a_pipeline_keeps_the_order_and_reads_only_a_little_ahead():
    read = []

    def work(part):
        time.sleep(0.002 * (part % 3 == 0))
        return part

    for expected, found in zip(
        range(30), in_pipeline(work, (read.append(at) or at for at in range(30))), strict=True
    ):
        assert found == expected and len(read) <= expected + 1 + MAX_PIPELINED


def test_nested_work_shares_the_cores():
    def inner(start, stop):
        return in_parallel(lambda *_: threading.get_ident(), 4, 1) == [
            threading.get_ident()
        ] * 4, free_cores()

    assert in_parallel(inner, CORES + 1, 1) == [(True, 1)] * (CORES + 1) and free_cores() == CORES


def test_a_pipeline_stops_at_the_first_error():
    parts = iter(range(100))
    with pytest.raises(ZeroDivisionError):
        list(in_pipeline(lambda part: 1 / (part - 5), parts))
    assert next(parts) <= 6 + MAX_PIPELINED
