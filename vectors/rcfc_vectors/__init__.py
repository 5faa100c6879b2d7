"""The golden vectors: data only. `schema.json` describes the files."""
