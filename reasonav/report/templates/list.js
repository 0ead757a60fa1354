/** The samples that pass the filters, a page at a time, and the one that is open. */
class SampleList {
  items = [];
  current = null;
  page = 0;

  /** `cells` gives a row's content, and `show` fills the card. */
  constructor(cells, show) {
    Object.assign(this, { cells, show });
    byId("earlier").onclick = () => this.turn(this.page - 1);
    byId("later").onclick = () => this.turn(this.page + 1);
  }

  /** The open sample stays open if it is among these. */
  set(items, wanted) {
    this.items = items;
    this.open(items.find((item) => item.id === (wanted ?? this.current?.id)) ?? items[0] ?? null);
  }

  open(item) {
    this.current = item;
    byId("sample").hidden = !item;
    address.write({ sample: item?.id });
    this.turn(Math.floor(Math.max(this.items.indexOf(item), 0) / DATA.rows));
    this.show(item);
  }

  step(by) {
    const next = this.items[this.items.indexOf(this.current) + by];
    if (!next) return;
    this.open(next);
    this.reveal();
  }

  reveal() {
    const card = byId("sample");
    const { top } = card.getBoundingClientRect();
    card.focus({ preventScroll: true });
    if (top < 0 || top > innerHeight / 2) card.scrollIntoView();
  }

  turn(page) {
    const first = page * DATA.rows;
    const end = Math.min(first + DATA.rows, this.items.length);
    this.page = page;
    byId("earlier").disabled = !page;
    byId("later").disabled = end === this.items.length;
    byId("count").value = end ? `${first + 1} to ${end} of ${this.items.length.toLocaleString("en")}` : "No sample matches";
    const rows = byId("rows");
    fill(rows, this.items.slice(first, end).map((item) => this.row(item)));
    const open = rows.querySelector("[aria-current=true]");
    // The list is one stop for Tab. The keys j and k move within it.
    (open ?? rows.querySelector("button"))?.setAttribute("tabindex", 0);
    rows.scrollTop = open ? open.offsetTop - rows.clientHeight / 2 : 0;
  }

  row(item) {
    const onclick = () => {
      this.open(item);
      this.reveal();
    };
    return el("li", {}, el("button", { onclick, tabIndex: -1, ariaCurrent: String(item === this.current) }, this.cells(item)));
  }

  /** Draws the rows again where they are, after what they show has changed. */
  refresh() {
    const scrolled = byId("rows").scrollTop;
    this.turn(this.page);
    byId("rows").scrollTop = scrolled;
  }
}
