"""The commands for getting started: example and compile."""

import argparse
import os

from basketry.cli.messages import say, showing_progress
from basketry.cli.options import Commands, add_command
from basketry.errors import BasketryError


def register(commands: Commands) -> None:
    parser = add_command(commands, "example", _example, "Write a generated shop's sales to try.")
    parser.add_argument("output", metavar="FILE", help="a .csv, .xlsx or .parquet file to write")
    add_command(commands, "compile", _compile, "Compile every kernel now, as for a container.")


def _example(options: argparse.Namespace) -> None:
    from basketry.example import write_shop

    if os.path.exists(os.path.expanduser(options.output)):
        raise BasketryError(f"{options.output} exists already. Give another name.")
    write_shop(options.output)
    say(f"Wrote a generated year of sales at an imaginary shop to {options.output}.", options)


def _compile(options: argparse.Namespace) -> None:
    from basketry.precompile import compile_kernels

    with showing_progress():
        compile_kernels()
    say("Every kernel is compiled and cached.", options)
