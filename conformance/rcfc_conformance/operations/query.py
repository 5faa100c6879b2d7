"""The operations of the `query` profile, as docs/adapters-query.md lists them."""

from rcfc_conformance.operations.operation import Operation

OPERATIONS: tuple[Operation, ...] = ()
