"""The measures of the interoperable level, and the pictures that they are taken on.

`fidelity` serves an encoder of descriptors and `retention` an encoder of pictures. Both are plain
functions of streams, so a run, a check of files and the calibration all use the same code. `views`
draws the pictures. The rules and their reasons are in spec/levels.md.
"""
