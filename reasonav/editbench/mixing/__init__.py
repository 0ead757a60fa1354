"""`reasonav mix`: exact stems, by laying a known sound over a clean clip."""
