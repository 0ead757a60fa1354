"""How a sample changes, in words."""

from reasonav.editbench.annotation import Annotation


def differences(before: Annotation | None, after: Annotation) -> tuple[str, ...]:
    if before is None:
        return ("it is restored",)
    old, new = _facts(before), _facts(after)
    # Instances are listed at the anchor frame, so their boxes change whenever the window's start does.
    moved = before.anchor_frame != after.anchor_frame and _by_review(before) == _by_review(after)
    names = ("window", "wording") if moved else old
    return tuple(f"{name}: {old[name]} → {new[name]}" for name in names if old[name] != new[name])


def _facts(annotation: Annotation) -> dict[str, str]:
    targets = (instance.centroid for instance in annotation.instances if instance.is_target)
    return {
        "window": "{}:{}".format(*annotation.edit_window.bounds),
        "wording": f"“{annotation.instruction}”",
        "target": ", ".join(f"at ({x:.0f}, {y:.0f})" for x, y in targets) or "none",
        "instances": str(len(annotation.instances)),
    }


def _by_review(annotation: Annotation) -> list[object]:
    return [found for found in annotation.evidence if found.name in ("target", "struck_instances")]
