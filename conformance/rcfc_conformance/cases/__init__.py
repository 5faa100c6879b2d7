"""Where cases come from: golden ones for vector sets, and fresh ones for each run."""
