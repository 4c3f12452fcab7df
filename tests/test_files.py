import os
from pathlib import Path

import pytest

from sktopic._extras import require
from sktopic._files import atomic_path


def write_folder(path, content):
    with atomic_path(path) as new:
        new.mkdir()
        (new / content).write_text(content)


def test_interrupted_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as new:
        new.write_text("half")
        raise KeyboardInterrupt
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_folder_is_replaced_whole(tmp_path):
    target = tmp_path / "deep" / "folder"
    write_folder(target, "old")
    write_folder(target, "new")
    assert [file.name for file in target.iterdir()] == ["new"]
    assert list(target.parent.iterdir()) == [target]


def test_interruption_between_the_two_renames_restores_the_folder(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_folder(tmp_path / "folder", "old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "folder", "new")
    assert (tmp_path / "folder" / "old").read_text() == "old"


def test_file_never_replaces_a_folder(tmp_path):
    write_folder(tmp_path / "folder", "kept")
    with pytest.raises(FileExistsError, match="existing folder"), atomic_path(tmp_path / "folder") as new:
        new.write_text("file")
    assert (tmp_path / "folder" / "kept").exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(FileExistsError, match="pipe"), atomic_path(tmp_path / "pipe") as new:
        new.write_text("file")
    assert (tmp_path / "pipe").is_fifo()


def test_replacing_a_private_file_keeps_it_private(tmp_path):
    target = tmp_path / "a.txt"
    target.touch(mode=0o600)
    mode = target.stat().st_mode
    with atomic_path(target) as new:
        new.write_text("new")
    assert target.stat().st_mode == mode


def test_missing_extra_is_named():
    with pytest.raises(ModuleNotFoundError, match=r"absent_package.*sktopic\[plots\]"):
        require("absent_package.module", "plots")
