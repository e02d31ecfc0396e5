"""The messages of the protocol, as python/generate.sh makes them."""
