"""AVE-Compass's branches and levels of difficulty. The instructions' schema lists its operations."""

# An operation's code starts with its branch's letter.
BRANCHES = {"J": "joint", "S": "speech", "V": "video_only", "A": "audio_only"}


DIFFICULTY = {
    "localization": ("Easy", "Hard"),
    "audio_complexity": ("Simple", "Moderate", "Complex"),
    "linkage": ("Explicit", "Implicit", "Others"),
}
