"""Retrieval accuracy on a manifest: the measures, and the papers' experiments. All informative."""
