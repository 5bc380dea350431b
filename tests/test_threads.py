import time

import pytest

from grundy.threads import MAX_PIPELINED, in_pipeline


def test_a_pipeline_keeps_the_order_and_reads_only_a_little_ahead():
    read = []

    def work(part):
        time.sleep(0.002 * (part % 3 == 0))
        return part

    for expected, found in zip(
        range(30), in_pipeline(work, (read.append(at) or at for at in range(30))), strict=True
    ):
        assert found == expected and len(read) <= expected + 1 + MAX_PIPELINED


def test_a_pipeline_stops_at_the_first_error():
    parts = iter(range(100))
    with pytest.raises(ZeroDivisionError):
        list(in_pipeline(lambda part: 1 / (part - 5), parts))
    assert next(parts) <= 6 + MAX_PIPELINED
