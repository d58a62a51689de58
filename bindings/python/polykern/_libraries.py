"""Finding NVRTC and cuBLAS in NVIDIA's wheels."""

import os
import sys

from . import _core

# The wheels for CUDA 13 share one folder, and those for CUDA 12 have one each.
_FOLDERS = ("nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "nvidia/cublas/lib")


def add_wheel_folders() -> None:
    """`nvidia` is a namespace in some wheels and a plain package in others, so only sys.path tells all its parts."""
    for root in dict.fromkeys(sys.path):
        for folder in _FOLDERS:
            path = os.path.join(root, folder)
            if os.path.isdir(path):
                _core.add_library_folder(os.fsencode(os.path.abspath(path)))
