/** The filters of a results page. They choose the samples, their order, and the methods to show. */
class Explorer {
  /** `show(sample, methods, metric)` fills the card, and returns its player. Methods and metric are indices. */
  constructor(show) {
    this.fields = byId("filters").elements;
    this.breakdowns = [...new Set(DATA.samples.flatMap((sample) => Object.keys(sample.groups)))];
    this.list = new SampleList((sample) => this.cells(sample), (sample) => this.open(sample));
    this.show = show;
    DATA.samples.forEach((sample, index) => {
      const { playback } = sample.results[0];
      const said = playback?.instruction ?? DATA.replays?.[index].instruction ?? "";
      Object.assign(sample, { index, text: searchable(sample.id, said, ...Object.values(sample.groups)) });
    });
    this.addChoices();
    address.bind(byId("filters"), (wanted) => this.filter(wanted));
    bindKeys(this.list, () => this.player);
  }

  addChoices() {
    const { method, against, metric, status } = this.fields;
    method.append(...DATA.methods.map((name, index) => new Option(name, index)));
    against.append(...DATA.methods.map((name, index) => new Option(`Against ${name}`, index)));
    metric.append(...options(DATA.metrics.map(({ name }) => name)));
    status.append(...options(DATA.samples.flatMap(({ results }) => results.map((result) => result.status)).sort()));
    status.before(...this.breakdowns.map((name) => {
      const groups = options(DATA.samples.map((sample) => sample.groups[name]).filter(Boolean));
      const said = name.replace("_", "-").replace("stem-", "stem ");
      return el("select", { name: `by.${name}`, ariaLabel: said }, new Option(`Any ${said}`, ""), groups);
    }));
    this.boxes = DATA.methods.map(() => el("input", { type: "checkbox", onchange: () => this.open(this.list.current) }));
    byId("beside").append(...DATA.methods.map((name, index) => el("label", {}, this.boxes[index], " ", name)));
    for (const part of document.querySelectorAll(".several")) part.hidden = DATA.methods.length < 2;
  }

  /** The chosen method's score or, against another method, its lead. */
  value({ results }) {
    const [own, other] = this.chosen.map((method) => results[method].values[this.metric]);
    if (this.chosen.length === 1 || own === null) return own;
    return other === null ? null : own - other;
  }

  filter(wanted) {
    const { method, against, metric, status, order, least, most, text } = this.fields;
    this.metric = Math.max(metric.selectedIndex, 0);
    const chosen = [Number(method.value), ...(against.value ? [Number(against.value)] : [])];
    if (String(chosen) !== String(this.chosen)) {
      // Beside it stands the method that it is held against, or else the best other one.
      const shown = new Set([chosen[0], chosen[1] ?? (chosen[0] === 0 ? 1 : 0)]);
      this.boxes.forEach((box, index) => Object.assign(box, { checked: shown.has(index), disabled: index === chosen[0] }));
    }
    this.chosen = chosen;
    const found = searchFor(text.value);
    const within = (value, bound, sign) => bound.value === "" || (value !== null && sign * (value - bound.valueAsNumber) >= 0);
    const passing = DATA.samples.filter((sample) =>
      found(sample.text) &&
      ["", sample.results[chosen[0]].status].includes(status.value) &&
      this.breakdowns.every((name) => ["", sample.groups[name]].includes(this.fields[`by.${name}`].value)) &&
      within(this.value(sample), least, 1) && within(this.value(sample), most, -1));
    const sign = (order.value === "best") === DATA.metrics[this.metric].lower_is_better ? 1 : -1;
    const place = (sample) => (this.value(sample) === null ? Number.MAX_VALUE : sign * this.value(sample));
    const byOrder = order.value === "id" ? (a, b) => a.id.localeCompare(b.id, "en", { numeric: true }) : (a, b) => place(a) - place(b);
    this.list.set(passing.sort(byOrder), wanted ?? passing[0]?.id);
  }

  cells(sample) {
    const { status } = sample.results[this.chosen[0]];
    const value = this.value(sample);
    return [
      el("span", {}, sample.id, status !== "ok" && el("small", { className: "alarm" }, ` ${status}`)),
      el("span", { className: "number" }, this.chosen.length > 1 && value > 0 && "+", figure(value, DATA.metrics[this.metric])),
    ];
  }

  open(sample) {
    this.player?.close();
    if (!sample) return;
    const ticked = this.boxes.flatMap((box, index) => (box.checked ? [index] : []));
    fill(byId("name"), sample.id, " ", el("small", {}, Object.values(sample.groups).join(" · ")));
    this.player = this.show(sample, [...new Set([this.chosen[0], ...ticked])], this.metric);
  }
}

const figure = (value, { decimals }) => (value === null ? "n/a" : value.toFixed(decimals));
