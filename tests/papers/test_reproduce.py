from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import breedcast as bc
from breedcast.cli import main
from breedcast.papers import PAPERS
from breedcast.papers.result import KEYS, summarise
from breedcast.simulation.genome import Genome


@pytest.fixture
def small_designs(monkeypatch):
    sizes = {
        "qtlmas12": {"SIZES": (100, 100, 100, 40, 40, 40)},
        "dairy": {"BULLS": (40, 40, 40, 40, 60), "MARKERS": 1000, "_GENOME": Genome(29, 200)},
    }
    for design, constants in sizes.items():
        for name, value in constants.items():
            monkeypatch.setattr(import_module(f"breedcast.simulation.{design}"), name, value)


@pytest.mark.usefixtures("small_designs")
@pytest.mark.parametrize(("paper", "figures"), [("two-step", 1), ("priors", 3)])
def test_one_command_sets_every_published_figure_beside_ours(paper, figures, tmp_path, capsys):
    assert main(["reproduce", paper, "--replicates", "2", "--iterations", "50", "--out", str(tmp_path)]) == 0

    tables, report = pd.read_csv(tmp_path / "tables.csv"), (tmp_path / "report.md").read_text("utf-8")
    published = {key: value for key, value in PAPERS[paper].published.items() if not np.isnan(value)}
    assert tables.set_index(KEYS)["published"].dropna().to_dict() == published
    assert tables["mean"].notna().all()
    assert (tables["sd"] > 0).all()
    assert report.count("![") == len(list(tmp_path.glob("*.png"))) == figures
    assert "look-alikes" in capsys.readouterr().out
    assert "unlike the paper" in report.replace("\n", " ")


def test_a_published_figure_disagrees_outside_the_prediction_interval():
    rows = pd.DataFrame(
        [("T", row, "c", k, k) for row in "abc" for k in (1, 2, 3)], columns=[*KEYS, "replicate", "value"]
    )

    # t(2) = 4.303, and the SD is 1, so the interval is 2 +- 4.968.
    tables = summarise(rows, {("T", "a", "c"): 6.9, ("T", "b", "c"): 7.0})

    assert tables["disagrees"].tolist() == [False, True, False]


def test_wrong_options():
    with pytest.raises(bc.InputError, match="Did you mean 'priors'"):
        bc.reproduce("prior")
    with pytest.raises(bc.InputError, match="--replicates is 0"):
        bc.reproduce("priors", replicates=0)
