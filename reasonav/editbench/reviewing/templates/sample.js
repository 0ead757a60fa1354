const reviewerName = () => byId("reviewer").value.trim() || null;
const isMine = ({ reviewer }) => (reviewer ?? null) === reviewerName();

/** The open sample's form. It shows the pending decision, and each change of it makes a new one. */
class SampleForm {
  accepted = new Set();
  /** By sample, the note of a correction that for the moment changes nothing. */
  notes = new Map();
  beforeTyping = {};

  constructor(pending) {
    this.pending = pending;
    this.fields = byId("decision").elements;
    byId("decision").onsubmit = (event) => event.preventDefault();
    const { instruction, start, end, note, reject, withdraw, clear } = this.fields;
    instruction.oninput = () => this.reword(instruction.value.trim());
    start.oninput = end.oninput = () => this.setWindow(start.valueAsNumber, end.valueAsNumber);
    note.oninput = () => this.decide({ note: note.value.trim() }, "note");
    for (const field of [instruction, start, end, note]) {
      field.onfocus = () => (this.beforeTyping = this.draft);
      // Between its two ends, a window may be invalid for a moment.
      field.onblur = ({ relatedTarget }) => (this.isWindow(field) && this.isWindow(relatedTarget)) || this.leave();
    }
    reject.onclick = () => this.toggle("reject");
    withdraw.onclick = () => this.toggle("withdraw");
    clear.onclick = () => {
      this.accepted.delete(this.sample.id);
      this.notes.delete(this.sample.id);
      pending.change(new Map([[this.sample.id, []]]));
    };
  }

  isWindow(field) {
    return field === this.fields.start || field === this.fields.end;
  }

  /** The pending decision, unless there are several that disagree, or its sample has changed. */
  get draft() {
    const own = this.pending.of(this.sample.id);
    const current = agree(own) ? own.filter(isAboutThisBench) : [];
    return current.find(isMine) ?? current[0] ?? {};
  }

  open(sample) {
    this.player?.close();
    this.sample = sample;
    if (!sample) return;
    const { annotation: a, id, seen } = sample;
    const facts = a ? [a.sub_track, a.operation, a.modalities.join(" + ")] : [seen?.sub_track];
    fill(byId("name"), id, " ", el("small", {}, facts.join(" · ")));
    this.player = showPictures(sample, (start, end) => this.setWindow(start, end));
    this.listInstances(a?.instances ?? []);
    showEvidence(a);
    this.leave();
  }

  listInstances(instances) {
    const hasTarget = instances.some(({ is_target }) => is_target);
    this.instances = instances.map(({ bbox, is_target }, index) => ({
      is_target,
      box: { frame: this.sample.annotation.anchor_frame, bbox },
      target: el("input", { type: "radio", name: "target", disabled: !hasTarget, onchange: () => this.retarget(index) }),
      struck: el("input", { type: "checkbox", name: "struck", onchange: () => this.strike() }),
    }));
    fill(byId("instances"), this.instances.map(({ target, struck }, index) =>
      el("fieldset", {}, el("legend", {}, `Instance ${index + 1}`), hasTarget && el("label", {}, target, " target"), el("label", {}, struck, " not an instance"))));
  }

  /** A rejection keeps any corrections, so that they are there again if it is lifted. */
  decide(changes, run = null) {
    const { id, seen, annotation } = this.sample;
    const asked = { note: this.notes.get(id), ...this.draft, ...changes };
    if (!annotation && !["withdraw", null].includes(asked.action)) return;
    let { action } = asked;
    if (this.draft.action === "accept") this.accepted.add(id);
    if (action !== "reject" && action !== "withdraw") {
      if (hasChanges(asked)) action = "correct";
      else if (action !== "accept") action = this.accepted.has(id) ? "accept" : null;
    }
    this.notes.set(id, !action && this.draft.action !== "reject" ? asked.note : null);
    const kept = [...(action === "withdraw" ? [] : CHANGES), "note"].filter((name) => asked[name]);
    const decision = { id, action, ...Object.fromEntries(kept.map((name) => [name, asked[name]])), reviewer: reviewerName(), time: now(), sample: seen };
    const seconded = this.pending.of(id).filter((other) => other.reviewer && !isMine(other) && agree([other, decision]));
    if (action || this.pending.of(id).length) this.pending.change(new Map([[id, action ? [...seconded, decision] : []]]), run && `${run} ${id}`);
  }

  /** It settles a conflict, and leaves a correction or a withdrawal as it is. */
  accept() {
    const state = stateOf(this.sample, this.pending);
    const { action } = this.draft;
    const open = ["unseen", "refused", "conflict"].includes(state) || action === "reject";
    if (open && !["correct", "withdraw"].includes(action)) this.decide({ action: "accept" });
  }

  /** A sample that is to be rejected or restored takes no corrections. */
  get editable() {
    return Boolean(this.sample.annotation) && !["reject", "withdraw"].includes(this.draft.action);
  }

  toggle(action) {
    this.decide({ action: this.draft.action === action ? null : action });
  }

  /** Each keystroke is saved. So while a field is invalid, what it had before the typing is saved again. */
  reword(text) {
    // With a new target, typing the old wording again confirms it.
    const changed = text === this.sample.annotation.instruction.trim() && !this.draft.target ? null : text;
    this.decide({ instruction: text ? changed : this.beforeTyping.instruction }, "wording");
    say(byId("invalid"), !text && "The wording must not be empty, so it stays as it was.");
  }

  setWindow(start_frame, end_frame) {
    if (!this.editable) return;
    const { num_frames, edit_window } = this.sample.annotation;
    const window = { start_frame, end_frame };
    const valid = bounds(window).every(Number.isInteger) && 0 <= start_frame && start_frame < end_frame && end_frame <= num_frames;
    const changed = String(bounds(window)) === String(bounds(edit_window)) ? null : window;
    this.decide({ window: valid ? changed : this.beforeTyping.window }, "window");
    say(byId("invalid"), !valid && `A window needs whole frames within 0:${num_frames}, so it stays as it was.`);
  }

  retarget(index) {
    const { is_target, box, target } = this.instances[index] ?? {};
    const unchanged = is_target && this.instances.filter((instance) => instance.is_target).length === 1;
    if (box && !target.disabled && this.editable) this.decide({ target: unchanged ? null : box });
  }

  strike() {
    const struck = this.instances.filter((instance) => instance.struck.checked).map(({ box }) => box);
    this.decide({ struck: struck.length ? struck : null });
  }

  leave() {
    this.pending.run = null;
    say(byId("invalid"), null);
    this.show(null);
  }

  /** The field that is being typed in is left as it is. */
  show(typing = document.activeElement) {
    if (!this.sample) return;
    const { annotation: a, seen, standing, id } = this.sample;
    const { draft, fields } = this;
    const [start, end] = a ? bounds(draft.window ?? a.edit_window) : ["", ""];
    const built = (!a || draft.action === "withdraw") && seen?.instruction;
    const instruction = built || (draft.instruction ?? a?.instruction ?? "");
    for (const [name, value] of Object.entries({ instruction, start, end, note: draft.note ?? "" })) {
      const isTyped = fields[name] === typing || (this.isWindow(fields[name]) && this.isWindow(typing));
      if (!isTyped) fields[name].value = value;
      fields[name].disabled = name === "note" ? !draft.action : !this.editable;
    }
    const reworded = instruction !== a?.instruction;
    byId("goals").textContent = a ? `Goals: ${reworded ? "read from the new wording when it is applied" : this.sample.goals.join("; ")}` : "";
    if (a) this.player.setWindow([start, end]);
    fields.accept.hidden = fields.reject.hidden = !a;
    fields.withdraw.hidden = !standing;
    fields.withdraw.textContent = { accept: "Withdraw", correct: "Restore as built", reject: "Take back" }[standing?.action];
    for (const action of ["accept", "reject", "withdraw"]) fields[action].ariaPressed = String(draft.action === action);
    fields.clear.disabled = !this.pending.of(id).length;
    for (const direction of ["undo", "redo"]) fields[direction].disabled = !this.pending.steps[direction].length;
    this.showInstances(draft);
  }

  showInstances(draft) {
    const boxes = byId("pictures").querySelectorAll(".box");
    this.instances.forEach(({ is_target, box, target, struck }, index) => {
      const isTarget = draft.target ? boxText(draft.target) === boxText(box) : is_target;
      const several = !draft.target && this.instances.filter((instance) => instance.is_target).length > 1;
      struck.closest("fieldset").disabled = !this.editable;
      target.checked = isTarget && !several;
      struck.checked = (draft.struck ?? []).map(boxText).includes(boxText(box));
      boxes[index].classList.toggle("target", isTarget);
      boxes[index].classList.toggle("struck", struck.checked);
    });
  }
}
