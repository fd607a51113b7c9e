from enum import IntEnum

class BorderMode(IntEnum):
    REPLICATE = 0
    REFLECT = 1
    MIRROR = 2
    WRAP = 3
    CONSTANT = 4
