/** Decisions as a file: exporting them, and merging someone else's. */

function exportDecisions(decisions, reviewer) {
  const text = JSON.stringify({ format_version: 3, decisions }, null, 2) + "\n";
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  el("a", { href, download: reviewer ? `review-${reviewer}.json` : "review.json" }).click();
}

/** Adds a file's decisions to the pending ones, and says what came of them. A faulty file adds nothing. */
function importDecisions(text, pending) {
  const { format_version = 1, decisions } = JSON.parse(text) ?? {};
  if (format_version > 3) throw new Error(`format version ${format_version} is newer than this page reads`);
  if (!Array.isArray(decisions)) throw new Error("it has no list of decisions");
  const given = decisions.map(checked).filter((decision) => !isApplied(decision));
  const own = given.filter(isAboutThisBench);
  const changes = new Map();
  for (const [id, theirs] of Map.groupBy(own, (decision) => decision.id)) {
    const all = [...pending.of(id), ...inOrder(theirs).map((decision) => ({ ...decision, sample: decision.sample ?? SAMPLES.get(id).seen }))];
    const kept = distinct(all);
    if (String(kept.map(keyOf)) !== String(pending.of(id).map(keyOf))) changes.set(id, kept);
  }
  if (changes.size) pending.change(changes);
  const conflicts = [...changes.values()].filter((held) => !agree(held) || held.some(opposesRejection)).length;
  const others = given.length - own.length;
  return `new decisions on ${counted(changes.size, "sample")}, with ${counted(conflicts, "conflict")}.` +
    (others ? ` Left out ${counted(others, "decision")} on samples that this bench lacks, or that have changed.` : "");
}

/** Decisions without a time were written by hand or by an earlier version, and each follows the one before. */
function inOrder(decisions) {
  const untimed = decisions.filter(({ time }) => !time);
  return [...decisions.filter(({ time }) => time), ...(untimed.length ? [{ ...untimed.reduce(addUp), time: now() }] : [])];
}

/** Without repeats, and of one named reviewer's only the latest. */
function distinct(decisions) {
  const replaced = ({ reviewer, time }) => reviewer && decisions.some((other) => other.reviewer === reviewer && other.time > time);
  const same = (a, b) => agree([a, b]) && ["reviewer", "note"].every((name) => (a[name] ?? null) === (b[name] ?? null));
  return decisions.filter((decision) => !replaced(decision))
    .filter((decision, index, all) => all.findIndex((other) => same(other, decision)) === index);
}

/** The decision without its empty fields, if it is what the schema asks for. */
function checked(decision, index) {
  const text = (value) => typeof value === "string" && value.trim() !== "";
  const frames = (...values) => values.every((value) => Number.isInteger(value) && value >= 0);
  const only = (value, ...names) => Object.keys(value).every((name) => names.includes(name));
  const window = (value) => only(value, "start_frame", "end_frame") && frames(...bounds(value)) && value.end_frame > 0;
  const box = (value) => value?.bbox?.length === 4 && only(value, "frame", "bbox") && frames(value.frame, ...value.bbox);
  const rules = {
    id: text, instruction: text, note: text, reviewer: text, time: text, window, target: box,
    action: (value) => ["accept", "correct", "reject", "withdraw"].includes(value),
    struck: (value) => Array.isArray(value) && value.every(box),
    sample: (value) => only(value, "sub_track", "span", "instruction", "fingerprint") && text(value.sub_track) &&
      (!value.span || window(value.span)) && text(value.instruction ?? "none") && text(value.fingerprint ?? "none"),
  };
  const fields = Object.entries(decision ?? {}).filter(([, value]) => value !== null);
  const clean = Object.fromEntries(fields);
  const wrong = fields.find(([name, value]) => !Object.hasOwn(rules, name) || !rules[name](value))?.[0] ??
    ["id", "action"].find((name) => !clean[name]);
  if (wrong) throw new Error(`decision ${index + 1} has no valid ${wrong}`);
  if (clean.action === "correct" && !hasChanges(clean)) throw new Error(`decision ${index + 1} corrects nothing`);
  return clean;
}
