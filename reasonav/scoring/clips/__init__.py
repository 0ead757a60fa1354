"""The metrics that look at a clip as it is, whatever was asked."""
