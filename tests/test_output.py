import errno
from pathlib import Path

import pandas as pd
import pytest

import breedcast as bc
from breedcast.output import check_destination, publish, write_csv
from breedcast.readers.table import read_table

NAMES = ["a.csv", "b.csv"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write_both(folder, text, *, overwrite=True, then=lambda: None):
    with publish(folder, NAMES, overwrite=overwrite) as staging:
        for name in NAMES:
            (staging / name).write_text(text)
        then()


def disk_is_full():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_earlier_results_stay_unless_overwritten_and_other_files_always_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_both(tmp_path, "old", overwrite=False)

    with pytest.raises(bc.InputError, match=r"already holds 'a.csv', 'b.csv'.*--overwrite"):
        write_both(tmp_path, "new", overwrite=False)
    assert contents(tmp_path) == {"notes.txt": "mine", "a.csv": "old", "b.csv": "old"}
    write_both(tmp_path, "new")
    assert contents(tmp_path) == {"notes.txt": "mine", "a.csv": "new", "b.csv": "new"}


def test_a_full_disk_changes_nothing(tmp_path):
    write_both(tmp_path, "old")

    with pytest.raises(bc.InputError, match="No space left"):
        write_both(tmp_path, "new", then=disk_is_full)

    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")


@pytest.mark.parametrize("moves", range(3))
@pytest.mark.parametrize("killed", [False, True])
def test_an_interruption_between_moves_leaves_one_whole_run(tmp_path, monkeypatch, moves, killed):
    write_both(tmp_path, "old")
    replace, made = Path.replace, []

    def interrupted(source, target):
        made.append(target)
        if len(made) == moves + 1 or (killed and len(made) > moves):
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Path, "replace", interrupted)
        write_both(tmp_path, "new")
    if killed:
        assert (tmp_path / NAMES[-1]).exists() == (moves == 0)
        check_destination(tmp_path, NAMES, overwrite=True)

    assert contents(tmp_path) == dict.fromkeys(NAMES, "new" if moves else "old")


def test_results_that_appear_during_the_writing_are_not_replaced(tmp_path):
    with pytest.raises(bc.InputError, match="already holds"):
        write_both(tmp_path, "mine", overwrite=False, then=lambda: write_both(tmp_path, "theirs"))

    assert contents(tmp_path) == dict.fromkeys(NAMES, "theirs")


def test_places_that_cannot_take_the_files(tmp_path):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "a.csv").mkdir()

    with pytest.raises(bc.InputError, match="Cannot write"):
        write_both(tmp_path / "file" / "out", "new")
    with pytest.raises(bc.InputError, match="is a folder"):
        write_both(tmp_path, "new")


def test_formulas_stay_text_and_ids_come_back(tmp_path):
    ids = ["=1+1", "+A1", "-x", "@SUM(1)", "'=quoted", "'plain", "-5", "007", "a,b"]

    write_csv(pd.DataFrame({"id": ids, "gebv": -1.5}), tmp_path / "x.csv")

    written = pd.read_csv(tmp_path / "x.csv")
    assert list(written["id"]) == ["'=1+1", "'+A1", "'-x", "'@SUM(1)", "''=quoted", "'plain", "-5", "007", "a,b"]
    assert (written["gebv"] == -1.5).all()
    assert list(read_table(tmp_path / "x.csv", label="", header_with=["id"]).column("id")) == ids
