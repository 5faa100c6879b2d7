"""A judged run as data, and the forms in which people and programs read it.

`report.Report` is the one account of a run. The terminal summary, JUnit XML, the HTML page and JSON
are all drawn from it, so they cannot disagree. `difference` compares two of them.
"""
