"""An accelerator for plain numeric branches. Whatever it is not sure of is left to uproot.

It is asked for its help in accelerator.py alone, and never under `reader="uproot"`.
"""
