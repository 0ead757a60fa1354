"""A bench on disk: its layout and indexes, and reading and choosing its samples."""
