/** One sample's card: the source and each method's output in step, with what changed and what that cost. */
function showOutputs(sample, methods, metric) {
  const shown = methods.map((method) => ({ name: DATA.methods[method], ...sample.results[method] }));
  const asked = sample.results.find((result) => result.playback?.files.source)?.playback;
  const player = asked && new Player({ frames: asked.frames, window: asked.window });
  const instruction = shown.find((result) => result.playback)?.playback.instruction;
  const columns = asked ? [sourceColumn(player, asked)] : [];
  columns.push(...shown.map((result) => outputColumn(player, asked, result, metric)));
  if (asked) player.sound("source", asked.files.source);
  fill(
    byId("shown"),
    el("p", { className: "instruction" }, instruction),
    shown.map(({ name, cause }) => cause && el("p", { className: "cause" }, el("b", {}, name), " · ", cause)),
    !asked && el("p", { className: "faint" }, instruction === undefined
      ? "Each method's own report.html shows this sample."
      : "These results keep no clips. An edit plays once it is scored again, with its clips."),
    el("div", { className: "columns" }, columns),
    player?.element,
    shown.map(({ name, status, notes }) => notes.map((note) => el("p", { className: status === "ok" ? "faint" : "alarm" }, `${name}: ${note}`))),
    el("div", { className: "scroll" }, scoreTable(shown)),
    shown.map(({ name, alignment }) => alignment?.length > 0 && el("p", { className: "faint" }, `${name} was aligned: ${alignment.join("; ")}.`)),
  );
  return player;
}

function sourceColumn(player, { files, window, frames }) {
  const source = [player.clip(files.source)];
  if (window) {
    const inside = Array.from({ length: frames }, (_, frame) => Number(window[0] <= frame && frame < window[1]));
    player.timeline.add("True window", bars(inside, "true"), { size: "thin" });
  } else player.timeline.add("Time", null, { size: "thin" });
  return el(
    "div",
    {},
    player.screen(el("b", {}, "Source"), source),
    files.region && player.screen("The true region", source, [player.clip(files.region), "mask true"]),
    files.reference && referenceFigure(files.reference),
  );
}

function outputColumn(player, asked, { name, status, values, playback }, metric) {
  const score = `${DATA.metrics[metric].name} ${figure(values[metric], DATA.metrics[metric])}`;
  const caption = [el("b", {}, name), ` ${score}`, status !== "ok" && el("span", { className: "alarm" }, ` ${status}`)];
  const { video, audio, change, spectrum } = playback?.files ?? {};
  if (!player) return null;
  if (!(video || audio)) return el("figure", {}, el("div", { className: "screen failed" }), el("figcaption", {}, caption));
  const { frames, files } = asked;
  player.sound(name, audio ?? video);
  for (const [stream, digits] of Object.entries(playback.changed)) {
    player.timeline.add(laneLabel(name, `${stream} changed`), bars([...digits].map((digit) => digit / 9), "changed"), { frames, size: "thin" });
  }
  if (spectrum) {
    const label = [laneLabel(name, "spectrogram"), el("small", {}, "red is louder, blue quieter; 50 Hz to 7 kHz")];
    player.timeline.add(label, el("img", { src: spectrum, alt: "The spectrogram's difference" }), { frames, size: "tall" });
  }
  return el(
    "div",
    {},
    player.screen(caption, [player.clip(video ?? files.source)]),
    change && player.screen(
      "Where the picture changed",
      [player.clip(files.source), "dimmed"],
      [player.sheet(change, frames), "mask changed"],
      files.region && [player.clip(files.region), "mask outline"],
    ),
  );
}

/** A long name gives way to what the lane shows. */
function laneLabel(name, what) {
  return el("span", { className: "named", title: name }, el("span", {}, name), el("span", {}, `: ${what}`));
}

function scoreTable(shown) {
  const row = (name, title, cells) => el("tr", {}, el("td", { title }, name), cells.map((cell) => el("td", { className: cell === "No" ? "number alarm" : "number" }, cell)));
  const findings = shown.map(({ playback }) => new Map(playback?.findings));
  return el(
    "table",
    { className: "scores" },
    el("thead", {}, el("tr", {}, el("th"), shown.map(({ name }) => el("th", { className: "number" }, name)))),
    DATA.metrics.map((metric, index) =>
      shown.some(({ values }) => values[index] !== null) && row(metric.name, metric.meaning, shown.map(({ values }) => figure(values[index], metric)))),
    [...new Set(findings.flatMap((found) => [...found.keys()]))].map((name) => row(name, "", findings.map((found) => found.get(name)))),
  );
}
