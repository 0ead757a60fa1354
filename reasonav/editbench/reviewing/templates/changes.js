/** What the pending decisions will change: of the open sample, and of all in the dialog that applies them. */

function changeLines(decision) {
  const refusal = refusalOf(decision);
  return [
    changesOf(decision).map((line) => el("li", {}, line)),
    refusal && el("li", { className: "alarm" }, `Refused: ${refusal}`),
  ];
}

const byWhom = ({ reviewer, note }) => `${reviewer ? `, by ${reviewer}` : ""}${note ? `: ${note}` : ""}`;

function showVerdict({ id, standing }, pending) {
  const own = pending.of(id);
  const choose = (decision) => el("button", { type: "button", onclick: () => keep(decision) }, "Keep this");
  const keep = (decision) => pending.change(new Map([[id, [{ ...decision, time: now() }]]]));
  const apart = CHANGES.every((name) => name === "struck" || own.filter((decision) => decision[name]).length < 2);
  const addable = apart && own.every(({ action }) => action === "correct");
  const refusal = !own.length && LAST_APPLIED.get(id)?.refusal;
  fill(
    byId("verdict"),
    standing && el("p", { className: "faint" }, `Applied: ${STATES[standing.action]}${byWhom(standing)}`),
    refusal && el("p", { className: "alarm" }, `Refused: ${refusal}. Correct that again, or accept the sample as it is.`),
    own.length > 0 && agree(own) && (own[0].action !== "accept" || refusalOf(own[0])) && [el("p", { className: "faint" }, "Once applied:"), el("ul", {}, changeLines(own[0]))],
    own.length > 1 && agree(own) && el("ul", { id: "agreed" }, own.map((decision) => el("li", {}, `${STATES[decision.action]}${byWhom(decision)}`))),
    !agree(own) && [
      el("p", { className: "alarm" }, "These decisions disagree. None is applied until you keep one, or decide anew."),
      el("ul", { id: "conflict" }, own.map((decision) => el("li", {}, `${describe(decision).join("; ")}${byWhom(decision)} `, choose(decision)))),
      addable && el("button", { type: "button", onclick: () => keep(own.reduce(addUp)) }, "Keep all, as they change different things"),
    ],
  );
}

async function openChanges(pending, openSample) {
  const [dialog, apply, status] = [byId("changes"), byId("apply"), byId("applying")];
  const draw = () => {
    const groups = [...pending.bySample].filter(([, own]) => own.length);
    const others = groups.filter(([id, own]) => !SAMPLES.has(id) || own.some((d) => d.action !== "accept" || refusalOf(d)));
    const act = (id) => {
      if (SAMPLES.has(id)) openSample(id);
      else pending.change(new Map([[id, []]]));
      dialog.close();
    };
    fill(
      byId("planned"),
      el("p", {}, `${counted(groups.length - others.length, "sample")} will be marked as accepted. ${counted(others.length, "other")}:`),
      others.map(([id, own]) => [
        el("h3", {}, `${id} `, el("button", { onclick: () => act(id) }, SAMPLES.has(id) ? "Open" : "Discard, as the bench has no such sample")),
        el("ul", {}, agree(own) ? changeLines(own[0]) : el("li", { className: "alarm" }, "Its decisions disagree, so none is applied.")),
      ]),
    );
  };
  const attempt = async (doing, work) => {
    apply.disabled = true;
    say(status, doing);
    try {
      await work();
    } catch (error) {
      say(status, `That failed: ${error.message}`);
    }
  };
  draw();
  dialog.showModal();
  if (!DATA.served) return;
  await attempt("Trying the decisions", async () => {
    await pending.sync();
    if (pending.fault) throw new Error(pending.fault);
    if (!byId("outdated").hidden) throw new Error("the bench has changed, so reload the page first");
    const { stamp } = pending.storage;
    for (const decision of pending.all) if (dialog.open) await tryDecision(decision);
    if (!dialog.open) return;
    draw();
    say(status, null);
    apply.disabled = false;
    apply.onclick = () => attempt("Applying", async () => {
      const { failed } = await ask("apply", [DATA.served, stamp]);
      if (failed.length) throw new Error(failed.map(({ id, reason }) => `${id}: ${reason}`).join("; "));
      location.reload();
    });
  });
}
