"""The one scorer: goals, a source, an output and whatever truth there is go in, and metrics come out."""
