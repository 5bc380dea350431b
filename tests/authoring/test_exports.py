import grundy


def test_every_public_name_is_listed_and_loads():
    assert {"learn", "tune", "check", "diff", "audit", "merge", "load"} <= set(dir(grundy))
    assert all(callable(getattr(grundy, name)) for name in grundy.__all__)
