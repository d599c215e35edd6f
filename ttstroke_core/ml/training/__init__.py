"""Training V1 and V2. `train.py` starts from lessons; `loop.py` and all below it work on arrays."""
