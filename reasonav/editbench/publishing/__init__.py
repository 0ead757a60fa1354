"""A bench as a release: its contents, its card and its rows in `load_dataset`."""
