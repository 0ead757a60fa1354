"""Build, publish and score benchmarks of audio-video editing.

`__init__.pyi` lists the public names. Each is imported on first use, so importing the package costs nothing.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
