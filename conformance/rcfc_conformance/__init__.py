"""The conformance suite for RCFC implementations, behind the `rcfc-conform` command."""
