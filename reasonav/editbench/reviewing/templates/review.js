/** The review page: its filters, its progress, and what each button and key does. */
const filters = byId("filters").elements;
const pending = new Pending(DATA.served ? new ServerStorage() : new BrowserStorage(), refresh);
const form = new SampleForm(pending);
const list = new SampleList(cells, (sample) => {
  form.open(sample);
  refresh();
});
const startedAt = address.read().get("sample");
let trying = null;

for (const sample of DATA.samples) {
  const { annotation: a, seen, standing } = sample;
  sample.track = a?.sub_track ?? seen?.sub_track ?? "";
  sample.confidence = a?.evidence.find(({ name }) => name === "confidence")?.value ?? null;
  const doubts = a?.evidence.map(({ text }) => text) ?? [];
  sample.text = searchable(sample.id, sample.track, a?.instruction, seen?.instruction, a?.label, a?.source_id, standing?.note, ...doubts);
}

function cells(sample) {
  const state = stateOf(sample, pending);
  const about = el("small", {}, ` ${sample.track.split("_")[0]} ${sample.confidence?.toFixed(2) ?? ""}`);
  return [el("span", {}, sample.id, about), el("span", { className: `state ${state}` }, state === "unseen" ? "" : state)];
}

/** A decision does not take its sample out of the list. Only a change of the filters does. */
function filter(wanted) {
  const { track, state, confidence, order, text } = filters;
  const found = searchFor(text.value);
  const typed = ({ id }) => searchable(...pending.of(id).flatMap(({ instruction, note }) => [instruction, note]));
  const passing = DATA.samples.filter((sample) =>
    ["", sample.track, sample.annotation?.category].includes(track.value) &&
    (!state.value || state.value === stateOf(sample, pending)) &&
    (!confidence.value || (sample.confidence ?? 1) < Number(confidence.value)) &&
    found(`${sample.text} ${typed(sample)}`));
  if (order.value === "confidence") passing.sort((a, b) => (a.confidence ?? 1) - (b.confidence ?? 1));
  if (order.value === "id") passing.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  list.set(passing, wanted);
}

function refresh() {
  showProgress();
  list.refresh();
  const sample = list.current;
  if (!sample) return;
  const state = stateOf(sample, pending);
  Object.assign(byId("state"), { textContent: state, className: `state ${state}` });
  form.show();
  showVerdict(sample, pending);
  // Trying takes about a second, so it waits for a pause in the typing.
  const untried = DATA.served && pending.of(sample.id).find((d) => d.action !== "accept" && !trials.has(keyOf(d)));
  clearTimeout(trying);
  if (untried) trying = setTimeout(() => tryDecision(untried).then(refresh, (error) => say(byId("invalid"), `It could not be tried: ${error.message}`)), 400);
}

function showProgress() {
  const counts = Map.groupBy(DATA.samples, (sample) => stateOf(sample, pending));
  const count = (state) => counts.get(state)?.length ?? 0;
  const done = DONE.reduce((sum, state) => sum + count(state), 0);
  const states = [...DONE, "unseen", ...["conflict", "refused"].filter(count)];
  Object.assign(byId("bar"), { max: DATA.samples.length, value: done });
  byId("progress").value = `${done.toLocaleString("en")} of ${DATA.samples.length.toLocaleString("en")} reviewed: ` +
    states.map((state) => `${count(state)} ${state}`).join(", ");
  const waiting = pending.all.length;
  byId("export").disabled = byId("open-changes").disabled = !waiting;
  byId("saved").value = pending.saved ? `${counted(waiting, "decision")} saved in ${pending.storage.place}, to be applied` : "Saving";
  say(byId("unsaved"), pending.fault && `Decisions cannot be saved: ${pending.fault}. Export them before you close the page.`);
}

function openSample(id) {
  if (!list.items.includes(SAMPLES.get(id))) {
    byId("filters").reset();
    address.write(Object.fromEntries(new FormData(byId("filters"))));
    filter(id);
  } else if (list.current.id !== id) list.open(SAMPLES.get(id));
}

function undo(direction) {
  const { id, overtaken } = pending.step(direction);
  if (SAMPLES.has(id)) openSample(id);
  if (overtaken) say(byId("invalid"), "This was changed in another tab since, so it stays as it is.");
}

function acceptAndGoOn() {
  form.accept();
  list.step(1);
}

const annotations = DATA.samples.map(({ annotation }) => annotation).filter(Boolean);
filters.track.append(
  el("optgroup", { label: "Sub-tracks" }, options(DATA.samples.map(({ track }) => track).filter(Boolean))),
  el("optgroup", { label: "Categories" }, options(annotations.map(({ category }) => category))),
);
// The second click of a double click would fall on the next sample.
form.fields.accept.onclick = ({ detail }) => detail > 1 || acceptAndGoOn();
// A button that was clicked gives up the focus, so that Space plays and does not press it again.
byId("decision").addEventListener("click", ({ target, detail }) => detail && target.matches("button, [type=checkbox]") && target.blur());
form.fields.undo.onclick = () => undo("undo");
form.fields.redo.onclick = () => undo("redo");
byId("reviewer").value = remembered.get("reviewer") ?? "";
byId("reviewer").oninput = ({ target }) => remembered.set("reviewer", target.value);
byId("open-changes").onclick = () => openChanges(pending, openSample);
byId("export").onclick = () => exportDecisions(pending.all, reviewerName());
byId("import").onclick = () => byId("files").click();
byId("files").onchange = async ({ target }) => {
  const said = [];
  for (const file of [...target.files]) {
    try {
      said.push(`${file.name}: ${importDecisions(await file.text(), pending)}`);
    } catch (error) {
      said.push(`${file.name} was not imported: ${error.message}.`);
    }
  }
  target.value = "";
  say(byId("imported"), said.join(" "));
};

bindKeys(list, () => form.player, {
  "a": acceptAndGoOn,
  "x": ({ annotation }) => form.toggle(annotation ? "reject" : "withdraw"),
  "e": () => form.fields.instruction.focus(),
  "n": () => form.fields.note.focus(),
  "u": () => undo("undo"),
  "r": () => undo("redo"),
  "[": ({ annotation }) => annotation && form.setWindow(form.player.frame, Math.max(form.player.window[1], form.player.frame + 1)),
  "]": ({ annotation }) => annotation && form.setWindow(Math.min(form.player.window[0], form.player.frame), form.player.frame + 1),
  ...Object.fromEntries([..."123456789"].map((digit, index) => [digit, () => form.retarget(index)])),
});
pending.sync().then(() => {
  address.bind(byId("filters"), filter);
  // A new sitting starts where the last one ended.
  if (!startedAt) list.open(list.items.find((sample) => stateOf(sample, pending) === "unseen") ?? list.current);
});
