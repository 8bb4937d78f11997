"""The command line, and the demo and starter studies that it writes."""
