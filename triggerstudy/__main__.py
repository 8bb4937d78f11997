"""Lets `python -m triggerstudy` stand for the `triggerstudy` command."""

from triggerstudy.cli.commands import main

if __name__ == "__main__":
    main()
