"""Prints the tables of docs/benchmarks.md. Every answer is checked against its peer's."""

import argparse
import os
import platform

import torch

import calls
import core
import files
import partitions
import study
from timing import report_workloads

SUITES = {
    "core": (core.create_main_workloads, "psp.clobe"),
    "sweep": (core.create_sweep_workloads, "psp.clobe"),
    "floors": (core.create_floor_workloads, "Floor"),
    "calls": (calls.create_workloads, "Floor"),
    "pitman-yor": (partitions.create_workloads, "mixle"),
    "study": (study.create_workloads, "Peer"),
    "files": (files.create_workloads, "Peer"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (all)")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", default="", help="workloads whose name has this text")
    options = parser.parse_args()
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, {options.device}, torch {torch.__version__}"
    )
    for name in options.suites or SUITES:
        create_workloads, peer = SUITES[name]
        print(f"\n{name}\n")
        report_workloads(create_workloads(options.device), peer, options.only)
