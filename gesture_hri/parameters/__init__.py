"""One parameter dataclass per node; descriptors, arguments and doc tables derive from them."""
