/** Blind rating. The page knows an output only by its place, and the server turns that into a method. */
const samples = DATA.samples.map((sample, index) => ({ ...sample, index, text: searchable(sample.id, sample.instruction) }));
const letter = (place) => (place < 26 ? String.fromCharCode(65 + place) : String(place + 1));
const rated = ({ outputs }) => outputs.filter(({ rating }) => rating !== null).length;
const list = new SampleList((sample) => [el("span", {}, sample.id), `${rated(sample)} of ${sample.outputs.length}`], showSample);
let player = null;
// The place of the marked output, or null once the last has been rated.
let turn = 0;
const unsaved = new Map();
let saving = Promise.resolve();

function showSample(sample) {
  player?.close();
  if (!sample) return;
  player = new Player({ frames: sample.frames });
  player.timeline.add("Time", null, { size: "thin" });
  const source = el("div", {}, player.screen(el("b", {}, "Source"), [player.clip(sample.source)]), sample.reference && referenceFigure(sample.reference));
  const outputs = sample.outputs.map(({ video, audio }, place) => {
    player.sound(letter(place), audio ?? video);
    const choices = DATA.scale.map((value) => el("button", { type: "button", value, onclick: () => rate(sample, place, value) }, value));
    const scale = el("div", { className: "controls scale", role: "group", ariaLabel: `Rating of ${letter(place)}` }, choices);
    return el("div", { className: "output", onpointerdown: () => mark(place) }, player.screen(el("b", {}, letter(place)), [player.clip(video ?? sample.source)]), scale);
  });
  player.sound("source", sample.source);
  fill(byId("name"), sample.id);
  fill(byId("shown"), el("p", { className: "instruction" }, sample.instruction), el("div", { className: "columns" }, source, outputs), player.element);
  const open = sample.outputs.findIndex(({ rating }) => rating === null);
  mark(open < 0 ? null : open);
}

/** The marked output is the one that is heard. */
function mark(place) {
  turn = place;
  if (place !== null) player.listenTo(place);
  showRatings();
}

const marked = () => document.querySelector(".output.turn");
const revealMarked = () => marked()?.scrollIntoView({ block: "nearest" });

/** A key rates only what is in view. */
function rateMarked(sample, rating) {
  if (turn === null) return;
  const { top, bottom, height } = marked().getBoundingClientRect();
  if (Math.min(bottom, innerHeight) - Math.max(top, 0) > Math.min(height, innerHeight) / 2) rate(sample, turn, rating);
  revealMarked();
}

function showRatings() {
  document.querySelectorAll(".output").forEach((output, place) => {
    output.classList.toggle("turn", place === turn);
    for (const button of output.querySelectorAll(".scale button")) {
      button.ariaPressed = String(Number(button.value) === list.current.outputs[place].rating);
    }
  });
  const total = samples.reduce((sum, { outputs }) => sum + outputs.length, 0);
  byId("progress").value = `${samples.reduce((sum, sample) => sum + rated(sample), 0)} of ${counted(total, "output")} rated.`;
}

/** A rating shows only once it is saved. They are sent one after another, so that the last one given stands. */
function rate(sample, place, rating) {
  const [next, name] = [place + Number(rating !== null), `${letter(place)} of ${sample.id}`];
  mark(next < sample.outputs.length ? next : null);
  saving = saving.then(async () => {
    try {
      await ask("rate", { order: DATA.order, sample: sample.index, output: place, rating });
      sample.outputs[place].rating = rating;
      unsaved.delete(name);
    } catch (error) {
      unsaved.set(name, `The rating for ${name} was not saved: ${error.message}.`);
    }
    say(byId("unsaved"), [...unsaved.values()].join(" ") || null);
    if (list.current) showRatings();
    list.refresh();
  });
}

function moveTurn(sample, by) {
  const count = sample.outputs.length;
  mark(((turn ?? (by > 0 ? -1 : count)) + by + count) % count);
  revealMarked();
}

address.bind(byId("filters"), (wanted) => {
  const { text, state } = byId("filters").elements;
  const [found, open] = [searchFor(text.value), (sample) => rated(sample) < sample.outputs.length];
  const passing = samples.filter((sample) => found(sample.text) && (!state.value || open(sample)));
  list.set(passing, wanted ?? passing.find(open)?.id);
});
bindKeys(list, () => player, {
  ...Object.fromEntries(DATA.scale.map((value) => [value, (sample) => rateMarked(sample, value)])),
  0: (sample) => rateMarked(sample, null),
  n: (sample) => moveTurn(sample, 1),
  p: (sample) => moveTurn(sample, -1),
});
