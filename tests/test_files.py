import os
import subprocess
import sys

import pytest

from grundy import InputError
from grundy.files import replacing, write_text

KILLED = """
import os, sys
from grundy.files import replacing
with replacing(sys.argv[1]) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_a_kill_while_writing_leaves_the_old_file(write):
    path = write("shop.yaml", "whole")
    assert subprocess.run([sys.executable, "-c", KILLED, path], check=False).returncode == -9
    assert path.read_text() == "whole"
    assert [each.name for each in path.parent.glob("[!.]*")] == ["shop.yaml"]


def test_a_link_and_the_permissions_stay(write, tmp_path):
    (path := write("private.json", "old")).chmod(0o600)
    (link := tmp_path / "link.json").symlink_to(path)
    write_text(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_only_files_are_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (pipe, tmp_path):
        with pytest.raises(InputError, match="not a file"):
            write_text(path, "text")
    assert pipe.is_fifo()


def test_of_two_writers_of_a_new_path_one_fails(tmp_path):
    with pytest.raises(InputError, match="meanwhile"), replacing(path := tmp_path / "out.txt") as draft:
        draft.write_text("slower")
        write_text(path, "quicker")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["quicker"]
