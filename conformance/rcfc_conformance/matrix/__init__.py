"""The interoperability matrix: whether one implementation's queries find another's references.

`comparison.run_matrix` is the way in, and docs/interoperability.md describes it. It starts the
`parties`, has each one encode the set (`encoding`), and gives each one's queries to each of them
(`receiving`). `losses` decides what a pair's loss of accuracy shows, and `heat_map` draws it.

An answer that is lost or invalid is listed as a problem, and then counts as an empty signature.
"""
