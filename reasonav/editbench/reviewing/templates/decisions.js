/** What a decision is: a record of decisions.schema.json. Nothing here touches the page. */
const SAMPLES = new Map(DATA.samples.map((sample) => [sample.id, sample]));
const CHANGES = ["window", "instruction", "target", "struck"];

const keyOf = ({ id, time }) => JSON.stringify([id, time]);
const OUTCOMES = new Map(DATA.outcomes.map((outcome) => [keyOf(outcome), outcome]));
const LAST_APPLIED = new Map(DATA.outcomes.filter(({ applied }) => applied).map((outcome) => [outcome.id, outcome]));
const isApplied = (decision) => Boolean(OUTCOMES.get(keyOf(decision))?.applied);

const bounds = ({ start_frame, end_frame }) => [start_frame, end_frame];
const boxText = ({ frame, bbox }) => `[${bbox.join(", ")}] in frame ${frame}`;
const hasChanges = ({ window, instruction, target, struck }) => Boolean(window || instruction || target || struck?.length);

/** Whether the bench has its sample, and that is still what its reviewer saw. */
function isAboutThisBench({ id, sample: then }) {
  const now = SAMPLES.get(id)?.seen;
  if (!then || !now) return SAMPLES.has(id);
  const facts = ({ sub_track, span, instruction }) => [sub_track, span && String(bounds(span)), instruction];
  return facts(then).every((fact, index) => !fact || [null, undefined, fact].includes(facts(now)[index]));
}

/** What applying it would do, in words. Two decisions with the same words agree. */
function describe(decision) {
  const { annotation, standing } = SAMPLES.get(decision.id) ?? {};
  const { action, window, instruction, target, struck } = decision;
  if (action === "accept") return ["accept it"];
  if (action === "reject") return ["remove it from the bench"];
  if (action === "withdraw") return [standing?.action === "reject" ? "bring it back, as built and without any earlier correction" : "restore it as built, and unseen"];
  const instance = (box) => {
    const index = annotation?.instances.findIndex(({ bbox }) => boxText({ frame: annotation.anchor_frame, bbox }) === boxText(box));
    return index >= 0 ? `instance ${index + 1}` : `the instance at ${boxText(box)}`;
  };
  return [
    window && `window: ${annotation ? `${bounds(annotation.edit_window).join(":")} → ` : ""}${bounds(window).join(":")}`,
    instruction && `wording: ${annotation ? `“${annotation.instruction}” → ` : ""}“${instruction}”`,
    target && `make ${instance(target)} the target`,
    ...(struck ?? []).map((box) => `strike ${instance(box)}`).sort(),
  ].filter(Boolean);
}

const agree = (decisions) => new Set(decisions.map((decision) => JSON.stringify(describe(decision)))).size < 2;

/** One correction from two, as applying them in turn would give. */
function addUp(earlier, later) {
  if (earlier.action !== "correct" || !["correct", "accept"].includes(later.action)) return later;
  const given = Object.fromEntries(Object.entries(later).filter(([, value]) => value));
  return { ...earlier, ...given, action: "correct", struck: [...(earlier.struck ?? []), ...(later.struck ?? [])] };
}

// Another reviewer's clock may be ahead, and what is decided here comes after all that was applied.
let lastTime = DATA.outcomes.reduce((last, { time }) => Math.max(last, Date.parse(time) || 0), 0);

/** A decision is known by its sample and its time, so no two get the same. */
function now() {
  lastTime = Math.max(Date.now(), lastTime + 1);
  return new Date(lastTime).toISOString();
}
