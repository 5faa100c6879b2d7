"""A run is a straight line, and each step is a module here.

`planning` turns a claim and the user's selection into a plan of cases. `execution` puts them to the
implementation, and keeps the responses in a `record`. `verdict` judges the record. `bundle` saves
it, so that judging a run again is the same code as judging it the first time.
"""
