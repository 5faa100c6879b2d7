"""Vector sets on disk: index.json, a file of cases for each operation, models and descriptors.

docs/vectors.md and rcfc_vectors/schema.json describe the format. `reading` checks a set before
anyone is judged by it, and `writing` gives the same bytes for the same cases.
"""
