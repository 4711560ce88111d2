"""The `basketry` command: flags in, library calls, tables out."""
