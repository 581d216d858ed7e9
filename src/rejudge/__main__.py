"""`python -m rejudge`."""

from rejudge._cli.main import main

main()
