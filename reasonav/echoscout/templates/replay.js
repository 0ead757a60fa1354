/** One episode's card: its panorama, its recording, and each response whole. Returns its player, if any. */
function showReplay(sample) {
  const [replay, { values, notes }] = [DATA.replays[sample.index], sample.results[0]];
  const panorama = new Panorama(replay);
  const slider = el("input", { id: "step", type: "range", min: 0, max: replay.steps.length, oninput: () => goTo(slider.valueAsNumber) });
  const items = replay.steps.map(({ yaw, pitch, action, fault, response }, index) => el(
    "li",
    { onclick: () => goTo(index) },
    `At yaw ${yaw}, pitch ${pitch}: ${action}`,
    fault && el("span", { className: "alarm" }, `, as ${fault}`),
    el("pre", { tabIndex: 0, onfocus: () => goTo(index) }, response),
  ));
  const goTo = (step) => {
    slider.value = step;
    panorama.draw(step);
    items.forEach((item, index) => item.classList.toggle("current", index === step));
  };
  const player = replay.audio && recording(replay);
  fill(
    byId("shown"),
    el("p", { className: "instruction" }, replay.instruction),
    el("p", { id: "verdict", className: values[0] ? "" : "alarm" }, verdict(values[0], replay)),
    [...notes, !replay.picture && "Its panorama cannot be read."].map((note) => note && el("p", { className: "alarm" }, note)),
    panorama.canvas,
    el("p", { className: "faint" }, "Yaw 0 is the centre. White: the view and its centre. Green: where that centre counts as success. Amber: the sounds."),
    el("label", { className: "controls" }, "Decision", slider),
    player?.element,
    el("ol", { id: "decisions" }, items),
  );
  goTo(replay.steps.length);
  return player;
}

function verdict(success, { submitted, end, target: [yaw, pitch] }) {
  if (success !== 0) return success ? "Success" : "Not scored";
  if (!submitted) return "Failure: it submitted no pose.";
  const aside = Math.abs(((((end.yaw - yaw) % 360) + 540) % 360) - 180);
  return `Failure: it submitted a pose ${aside.toFixed(0)}° in yaw and ${Math.abs(end.pitch - pitch).toFixed(0)}° in pitch from the target.`;
}

function recording({ audio, events }) {
  const player = new Player({ frames: DATA.frames });
  player.sound("the recording", audio);
  player.timeline.add("Sounds", events.map(([name, onset, offset]) => {
    const bar = el("span", { className: "event" }, name);
    Object.assign(bar.style, { left: `${(100 * onset) / DATA.frames}%`, width: `${(100 * (offset - onset)) / DATA.frames}%` });
    return bar;
  }));
  return player;
}
