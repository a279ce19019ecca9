"""The steps by which `Spec` turns options into parts and constants."""
