/** Where pending decisions are kept. `load` gives all of them, or null if they have not changed. */

/** In the bench's review.json. */
class ServerStorage {
  place = "review.json";
  stamp = null;

  async load() {
    const { bench, stamp, decisions } = await ask("load", this.stamp);
    byId("outdated").hidden = bench === DATA.served;
    this.stamp = stamp;
    return decisions;
  }

  async save(remove, add) {
    await ask("save", { remove, add });
    this.stamp = null;
  }
}

/** In the browser, an entry for each decision, so that two tabs never overwrite each other's. */
class BrowserStorage {
  static PREFIX = "reasonav.decision:";
  place = "this browser";
  changed = true;

  constructor() {
    addEventListener("storage", () => (this.changed = true));
  }

  /** All files share one storage, so it may hold decisions about other benches too. */
  async load() {
    if (!this.changed) return null;
    this.changed = false;
    const all = Object.keys(localStorage).filter((key) => key.startsWith(BrowserStorage.PREFIX));
    const own = all.map((key) => JSON.parse(localStorage.getItem(key))).filter(isAboutThisBench);
    await this.save(own.filter(isApplied), []);
    return own.filter((decision) => !isApplied(decision));
  }

  async save(remove, add) {
    for (const decision of remove) localStorage.removeItem(BrowserStorage.PREFIX + keyOf(decision));
    for (const decision of add) localStorage.setItem(BrowserStorage.PREFIX + keyOf(decision), JSON.stringify(decision));
  }
}
