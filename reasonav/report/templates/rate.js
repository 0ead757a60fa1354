/** Blind rating. The page knows an output only by its place, and the server turns that into a method. */
const samples = DATA.samples.map((sample, index) => ({ ...sample, index, text: searchable(sample.id, sample.instruction) }));
const letter = (place) => (place < 26 ? String.fromCharCode(65 + place) : String(place + 1));
const rated = ({ outputs }) => outputs.filter(({ rating }) => rating !== null).length;
const list = new SampleList((sample) => [el("span", {}, sample.id), `${rated(sample)} of ${sample.outputs.length}`], showSample);
let player = null;
let turn = 0;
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
    return el("div", { className: "output" }, player.screen(el("b", {}, letter(place)), [player.clip(video ?? sample.source)]), scale);
  });
  player.sound("source", sample.source);
  fill(byId("name"), sample.id);
  fill(byId("shown"), el("p", { className: "instruction" }, sample.instruction), el("div", { className: "columns" }, source, outputs), player.element);
  turn = Math.max(sample.outputs.findIndex(({ rating }) => rating === null), 0);
  showRatings();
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
  turn = Math.min(place + Number(rating !== null), sample.outputs.length - 1);
  saving = saving.then(async () => {
    try {
      await ask("rate", { order: DATA.order, sample: sample.index, output: place, rating });
      sample.outputs[place].rating = rating;
      say(byId("unsaved"), null);
    } catch (error) {
      say(byId("unsaved"), `The rating was not saved: ${error.message}.`);
    }
    if (list.current) showRatings();
    list.refresh();
  });
}

function moveTurn(sample, by) {
  turn = (turn + by + sample.outputs.length) % sample.outputs.length;
  showRatings();
}

address.bind(byId("filters"), (wanted) => {
  const { text, state } = byId("filters").elements;
  const [found, open] = [searchFor(text.value), (sample) => rated(sample) < sample.outputs.length];
  const passing = samples.filter((sample) => found(sample.text) && (!state.value || open(sample)));
  list.set(passing, wanted ?? passing.find(open)?.id);
});
bindKeys(list, () => player, {
  ...Object.fromEntries(DATA.scale.map((value) => [value, (sample) => rate(sample, turn, value)])),
  0: (sample) => rate(sample, turn, null),
  n: (sample) => moveTurn(sample, 1),
  p: (sample) => moveTurn(sample, -1),
});
