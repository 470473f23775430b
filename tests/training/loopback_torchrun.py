"""torchrun, listening on 127.0.0.1 only. Left alone, it listens everywhere, whatever its --master-addr."""

import socket
import sys

from torch.distributed import TCPStore, run

listener = socket.create_server(("127.0.0.1", 0))
host, port = listener.getsockname()
# torchrun's own store shares a multi-tenant server that already has its port.
store = TCPStore(host, port, is_master=True, multi_tenant=True, master_listen_fd=listener.detach())
run.main([f"--master-addr={host}", f"--master-port={port}", *sys.argv[1:]])
