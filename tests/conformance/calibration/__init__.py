"""The calibration of the interoperable level: encoders, their measures and what they really lose.

`python -m tests.conformance.calibration` prints the tables of spec/levels.md.
"""
