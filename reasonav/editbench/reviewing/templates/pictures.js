/** The open sample's clip, truth and waveforms. Returns its player. */
function showPictures({ id, annotation: a, seen, waves }, onDrag) {
  const url = (column) => (a ? "" : `${DATA.rejected}/`) + DATA.media[column].replace("{}", () => encodeURIComponent(id));
  const player = new Player({
    frames: a?.num_frames ?? (seen?.span && seen.span.end_frame - seen.span.start_frame),
    window: a && bounds(a.edit_window),
    advice: a ? "Build or pull the bench again." : "Only the bench in which it was rejected keeps its clip.",
    onDrag: a && onDrag,
  });
  const masked = a && a.visual_reasoning_kind !== "unavailable";
  const clip = player.screen(masked ? "The clip, with the true region" : "The clip", [player.clip(url("video"))], masked && [player.clip(url("mask")), "mask true"]);
  clip.firstChild.style.aspectRatio = a ? `${a.width} / ${a.height}` : "";
  player.sound("source", url("video"));
  if (a) player.sound(`truth (${a.acoustic_reasoning_kind})`, url("reason_audio"));
  else player.timeline.add("Time", null, { size: "thin" });
  waves.forEach((wave, index) => {
    const peaks = [...atob(wave)].map((peak) => peak.charCodeAt(0) / 255);
    const name = ["Source", "Truth"][index];
    player.timeline.add(name, wave ? bars(peaks, "", true) : el("span", { className: "alarm" }, "Its WAV cannot be read."));
  });
  fill(byId("pictures"), clip, masked && anchorFigure(a, url("reason_visual")), a?.has_reference && referenceFigure(url("ref_image")));
  fill(byId("player"), player.element);
  return player;
}

function anchorFigure(a, src) {
  const boxes = a.instances.map(({ bbox: [left, top, right, bottom] }, index) => {
    const box = el("span", { className: "box" }, el("b", {}, index + 1));
    const insets = [top / a.height, 1 - right / a.width, 1 - bottom / a.height, left / a.width];
    box.style.inset = insets.map((share) => `${100 * share}%`).join(" ");
    return box;
  });
  const picture = el("div", { className: "anchor" }, el("img", { src, alt: "The anchor frame", width: a.width, height: a.height }), boxes);
  return el("figure", {}, picture, el("figcaption", {}, `Truth at frame ${a.anchor_frame}: ${a.visual_reasoning_kind}`));
}

function showEvidence(a) {
  const item = (name, ...rest) => el("li", {}, el("span", { className: "faint" }, name), " ", rest);
  fill(
    byId("evidence"),
    a?.evidence.map(({ name, value, text, basis }) => item(name, value, value !== null && text ? ": " : "", text, " ", el("small", {}, basis))),
    a?.speech && [item("says", a.speech.transcript), item("should say", a.speech.wanted_transcript)],
  );
}
