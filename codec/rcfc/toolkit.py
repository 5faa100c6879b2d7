"""All that the conformance suite may use of the codec, beyond its public names.

`toolkit.pyi` lists it: the constants and layouts of the formats, the encoder's stages, and the one
way to read files, write outputs and print. The suite imports nothing else of ours, so everything
that is not listed there can change without touching it. This is no public API: the two packages are
released together. Each name is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("rcfc", __file__)
