/** A sample's state, from the decision that stands, those that are pending, and what came of trying them. */
const STATES = { accept: "accepted", correct: "corrected", reject: "rejected", withdraw: "unseen" };
const DONE = ["accepted", "corrected", "rejected"];
const trials = new Map();

function stateOf({ id, standing }, pending) {
  const own = pending.of(id);
  if (!agree(own) || own.some(opposesRejection)) return "conflict";
  if (own.length ? own.some(refusalOf) : LAST_APPLIED.get(id)?.refusal) return "refused";
  const outweighed = own[0]?.action === "accept" && standing;
  return STATES[(outweighed ? standing : own[0] ?? standing)?.action] ?? "unseen";
}

function opposesRejection({ id, action }) {
  return SAMPLES.get(id)?.standing?.action === "reject" && ["accept", "correct"].includes(action);
}

/** Why it cannot be applied: as the server found on trying it, or as the last build did. */
function refusalOf(decision) {
  if (!isAboutThisBench(decision)) return "the sample has changed or gone since this was decided";
  if (decision.time < (LAST_APPLIED.get(decision.id)?.time ?? "")) return "a later decision about the sample has been applied";
  if (opposesRejection(decision)) return "the sample is rejected; take that back, or clear this decision";
  const trial = trials.get(keyOf(decision));
  if (!trial) return OUTCOMES.get(keyOf(decision))?.refusal;
  return [...trial.unapplied, ...trial.failed].map(({ reason }) => reason).join("; ");
}

/** What applying it would change: as the server found, or else as it asks. */
function changesOf(decision) {
  const trial = decision.action === "correct" && trials.get(keyOf(decision));
  return trial ? trial.changes[decision.id] ?? ["nothing changes"] : describe(decision);
}

/** Has the server derive the sample with this decision, without writing anything. */
async function tryDecision(decision) {
  if (!DATA.served || decision.action === "accept" || trials.has(keyOf(decision))) return;
  trials.set(keyOf(decision), await ask("try", decision));
}
