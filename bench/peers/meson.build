peer_sources = files('peers.c')
peer_dependencies = []
