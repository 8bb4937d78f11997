"""Short cuts for plain branches of local files. Whatever they are not sure of is left to uproot."""
