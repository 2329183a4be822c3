"""Programs of each runtime, as the tests and the benchmarks build them."""
import os
from pathlib import Path

from harness import ROOT, WORKLOADS, compiled, in_env, need_tool

JDKS = ["jdk-11", "system", "jdk-21", "jdk-25"]
GO_RELEASES = ["system", "go-1.21", "go-1.26"]


def go_program(release, source, *flags):
    """Only the program that calls C is built with cgo."""
    script = 'GOCACHE=$0 CGO_ENABLED=$1 CC=gcc "$2" build -o "$5" $FLAGS "$3"'
    return compiled("env", "-u", "GOROOT", f"FLAGS={' '.join(flags)}", "sh", "-c", script,
                    str(ROOT / "build/workloads/go-cache"), str(int(source == "calls-c.go")),
                    str(in_env(release, "go")), source, name="app")


def java_classes():
    return compiled("sh", "-c", '"$0" --release 11 -d "$3" "$1"', need_tool("javac"), "Shop.java",
                    name="classes")


def java(jdk, *arguments, flags=()):
    return [in_env(jdk, "java"), "-XX:-UsePerfData", *flags, "-cp", java_classes(), "Shop",
            *arguments]


def unusual(*flags, compiler="gcc"):
    return compiled(compiler, "-O2", "-pthread", "unusual.c", *flags, name="app")


def boost_fibers():
    return compiled("g++", "-O2", "boost-fibers.cpp", "-lboost_context", name="app")


def node(*flags):
    """It waits for its compiler, so that each tier gets to run."""
    return [need_tool("node"), *flags, "--logfile=/dev/null", "--no-logfile-per-isolate",
            "--no-concurrent-recompilation", WORKLOADS / "tiers.js"]


def dotnet():
    """Its own command line is a managed program."""
    root = Path(in_env("dotnet", "..")).resolve() / "lib/dotnet"
    return ["env", f"DOTNET_CLI_HOME={os.getcwd()}", "DOTNET_CLI_TELEMETRY_OPTOUT=1",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_EnableDiagnostics_IPC=0",
            "DOTNET_ReadyToRun=0", root / "dotnet", "--info"]
