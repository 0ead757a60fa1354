/** The decisions that are not applied yet, by sample. Each change is saved at once, and can be undone. */
class Pending {
  bySample = new Map();
  unsaved = [];
  steps = { undo: [], redo: [] };
  fault = null;

  constructor(storage, onChange) {
    Object.assign(this, { storage, onChange, queue: Promise.resolve() });
    setInterval(() => document.hidden || this.sync(), 2000);
    addEventListener("focus", () => this.sync());
    addEventListener("beforeunload", (event) => this.saved || event.preventDefault());
  }

  get saved() {
    return !this.unsaved.length;
  }

  get all() {
    return [...this.bySample.values()].flat();
  }

  /** More than one comes of two people, or two tabs. */
  of(id) {
    return this.bySample.get(id) ?? [];
  }

  /** `changes` maps ids to their new decisions. Changes with one `run`, such as typing, are undone together. */
  change(changes, run = null) {
    const { before } = run && run === this.run ? this.steps.undo.pop() : {};
    const step = this.put(changes);
    this.steps.undo.push({ ...step, before: before ?? step.before });
    this.steps.redo = [];
    this.run = run;
    this.onChange();
  }

  /** Takes one step of "undo" or "redo". Returns a sample's id, and whether someone else has since decided on it. */
  step(direction) {
    const { before, after } = this.steps[direction].pop() ?? {};
    if (!before) return {};
    const keys = (decisions) => String(decisions.map(keyOf).sort());
    const overtaken = [...after].some(([id, decisions]) => keys(decisions) !== keys(this.of(id)));
    if (!overtaken) this.steps[direction === "undo" ? "redo" : "undo"].push(this.put(before));
    this.run = null;
    this.onChange();
    return { id: before.keys().next().value, overtaken };
  }

  put(after) {
    const before = new Map([...after.keys()].map((id) => [id, this.of(id)]));
    for (const [id, decisions] of after) {
      for (const decision of this.of(id)) this.unsaved.push({ decision, kept: false });
      for (const decision of decisions) this.unsaved.push({ decision, kept: true });
      this.bySample.set(id, decisions);
    }
    this.sync();
    return { before, after };
  }

  /** Saves what is unsaved, and loads what others saved. One exchange runs at a time, and one more may wait. */
  sync() {
    this.waiting ??= this.queue = this.queue.then(() => {
      this.waiting = null;
      return this.exchange();
    });
    return this.waiting;
  }

  async exchange() {
    const [sent, before] = [[...this.unsaved], this.fault];
    // Of the changes to one decision, the last counts.
    const last = [...new Map(sent.map((change) => [keyOf(change.decision), change])).values()];
    const having = (kept) => last.filter((change) => change.kept === kept).map(({ decision }) => decision);
    let loaded = null;
    try {
      if (sent.length) await this.storage.save(having(false), having(true));
      this.unsaved.splice(0, sent.length);
      loaded = this.saved ? await this.storage.load() : null;
      this.fault = null;
    } catch (error) {
      this.fault = error.message;
    }
    if (loaded && this.saved) this.bySample = Map.groupBy(loaded, ({ id }) => id);
    if (loaded || sent.length || before !== this.fault) this.onChange();
  }
}
