"""One module for each file format. `pyclobe.io.registry` maps suffixes to their readers."""
