"""A scout's process. Its argument is the descriptor of its line to the writer."""

import gc
import os
import socket
import sys

from stillroom_palace.scouts import errands

if __name__ == "__main__":
    os.nice(5)
    sys.setswitchinterval(0.001)
    gc.set_threshold(20_000)
    errands.serve(socket.socket(fileno=int(sys.argv[1])))
