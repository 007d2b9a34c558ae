"""Voxloom's engines as functions of arrays and files.

Each command is a function, its options are keywords, and its outputs are attributes of the result:

    labels = voxloom.segment(array, threshold=0.9).labels

Arrays are indexed z, y, x. Points, sizes and affines are x, y, z, as in the commands.
"""

from . import _core
from ._data import Grid as Grid
from ._data import Image as Image
from ._data import Network as Network
from ._data import Streamlines as Streamlines
from ._devices import gpus as gpus
from ._devices import limit as limit
from ._messages import DeviceError as DeviceError
from ._messages import InputError as InputError
from ._messages import VoxloomWarning as VoxloomWarning
from ._operations import *  # noqa: F403
from ._project import Layer as Layer
from ._project import Project as Project
from ._results import Result as Result
from ._window import show as show

__version__: str = _core.version
