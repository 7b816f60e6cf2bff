"""Kill a fit at random moments, run the same command again, and compare its files with an unbroken run's.

    python -m verification.kills [--times 20] [more options of fit]

Every other trial replaces earlier results, which must stay whole until the new ones are. Every fourth sends Ctrl-C in
place of kill -9. The moments are new each time. Runs on Linux and macOS.
"""

import argparse
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import breedcast as bc
from benchmarks.processes import BREEDCAST


def contents(folder):
    """Less the timings, which the summary and the model hold."""
    files = {path.name: path.read_bytes() for path in folder.glob("[!.]*")}
    if "model.nc" in files:
        files["model.nc"] = [trait.model.markers.draws.tobytes() for trait in bc.load(folder).by_trait.values()]
    if "summary.json" in files:
        files["summary.json"] = json.loads(
            files["summary.json"], object_hook=lambda part: part | {"sampling_seconds": 0}
        )
    return files


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--times", type=int, default=20)
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), bc.simulate(individuals=2500, markers=12_000)
        data.save(folder)
        data.phenotypes.assign(z=data.phenotypes["y"].abs()).to_csv(folder / "phenotypes.csv", index=False)
        fit = [*BREEDCAST, "fit", "--geno=genotypes.bed", "--pheno=phenotypes.csv", "--trait=y", "--trait=z", *options]

        def start(*more):
            return subprocess.Popen(
                [*fit, *more], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )

        start("--out=old", "--seed=2", "--iterations=20").communicate()
        started = time.perf_counter()
        start("--out=unbroken").communicate()
        duration, same = time.perf_counter() - started, True
        old, expected = contents(folder / "old"), contents(folder / "unbroken")
        print(f"An unbroken run takes {duration:.1f} s and writes {len(expected)} files.")
        print("| Signal | After | Left | Second run | Carried on | The same files |\n" + "|---" * 6 + "|")
        for trial in range(arguments.times):
            out, replacing = folder / "out", trial % 2
            shutil.rmtree(out, ignore_errors=True)
            if replacing:
                shutil.copytree(folder / "old", out)
            kind, moment = signal.SIGINT if trial % 4 == 3 else signal.SIGKILL, random.uniform(0, duration)
            process = start("--out=out", *["--overwrite"] * replacing)
            time.sleep(moment)
            process.send_signal(kind)
            process.communicate()
            allowed = {"the earlier results": old} if replacing else {"no results": {}}
            left = next((k for k, files in (allowed | {"all": expected}).items() if files == contents(out)), "A MIX")
            started, again = time.perf_counter(), start("--out=out", *["--overwrite"] * replacing)
            resumed, seconds = "Carrying on" in again.communicate()[1], time.perf_counter() - started
            equal = again.returncode == 0 and contents(out) == expected
            print(f"| {kind.name} | {moment:.1f} s | {left} | {seconds:.1f} s | {resumed} | {equal} |", flush=True)
            same &= equal and left != "A MIX" and bool(expected)
    sys.exit(0 if same else 1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # In the background it is ignored, also by children.
    main()
