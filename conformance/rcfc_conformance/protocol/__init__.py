"""The vocabulary that every other part of the suite shares.

A `Case` puts one request of an `Operation` to an implementation. What comes back is a `Reply`, or
is `Lost`, and judging it gives a `Result` with `Finding`s. Nothing here knows a particular profile,
starts a process or touches a file, so profiles, drivers and reports can all build on it.
"""
