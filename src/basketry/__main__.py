"""`python -m basketry` runs the command."""

from basketry.cli.main import main

main()
