"""Run the benchmarks and print Markdown tables: ``python -m tests.benchmarks [NAME...]``."""

import argparse
import importlib
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import REGISTERED, peak_gigabytes


def run_here(name, seed):
    missed = False
    print(f"\n**{name}**\n\n| Job | Measured | Target | |\n|---|---|---|---|")
    for result in REGISTERED[name][0](seed):
        verdict = "" if result.met is None else "met" if result.met else "MISSED"
        missed |= verdict == "MISSED"
        print(f"| {result.job} | {result.measured} | {result.target} | {verdict} |", flush=True)
    print(f"| Peak memory, peers and set-up included | {peak_gigabytes():.2f} GB | | |")
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run the benchmarks whose names contain these")
    parser.add_argument("--large", action="store_true", help="also run the large ones")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--here", help=argparse.SUPPRESS)
    options = parser.parse_args()

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    wanted = options.here.partition(".")[0] if options.here else "*"
    for path in sorted(Path(__file__).parent.glob(f"bench_{wanted}.py")):
        importlib.import_module(f"tests.benchmarks.{path.stem}")
    if options.here:
        return run_here(options.here, options.seed)

    print(f"Seed {options.seed}", flush=True)
    failed = False
    for name, (_, large) in REGISTERED.items():
        named = not options.names or any(part in name for part in options.names)
        if named and (options.large or not large or name in options.names):
            command = ["-m", "tests.benchmarks", "--here", name, "--seed", str(options.seed)]
            with tempfile.TemporaryDirectory() as scratch:
                environment = os.environ | {"XDG_DATA_HOME": scratch, "XDG_CONFIG_HOME": scratch}
                run = subprocess.run([sys.executable, *command], env=environment)
            failed |= run.returncode != 0
    return failed


sys.exit(main())
