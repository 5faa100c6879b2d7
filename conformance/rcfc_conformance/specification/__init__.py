"""The specification as a program, and every way of getting it slightly wrong.

A suite that tests the mistakes its authors thought of passes the ones that they did not. So the
mistakes are derived from the specification's own code, and nothing here knows a profile.

- `text` reads the pages, and knows the clauses. `blocks` splits their code into definitions.
- `mutants` lists the wrong programs: the `operators` changed one at a time, and the `faults` of
  real machines at each of the `sites` where they can happen.
- `program` runs the right or a wrong program within `limits`, and `bench` puts cases to them.
- `proof` sets aside the mutants that no input can expose for one model, by an `analysis` of
  ranges. That rests on `interpreter`, `abstract`, `intervals` and `library`.
- `trial` finds the mutants that a set of cases leaves alive, and searches for cases that kill them.

This module imports none of them, because reports need only the titles of the clauses.
"""
