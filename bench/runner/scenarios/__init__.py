"""Runs with a purpose of their own, and the parts that they share. `__main__.py` lists them.

A scenario has `add_arguments(parser)` and `run(generator, args)`, whose generator has a running
broker. One that starts its brokers itself takes only `args`. It prints what it measures, and raises
BenchError if a broker breaks a promise.
"""
