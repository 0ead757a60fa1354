/** Where pending decisions are kept. `load` gives all of them, or null if they have not changed. */

/** In the bench's review.json. */
class ServerStorage {
  place = "review.json";
  stamp = null;

  async load() {
    const { folder, bench, stamp, decisions } = await ask("load", this.stamp);
    if (folder !== DATA.folder) throw new Error("this port now serves another bench");
    byId("outdated").hidden = bench === DATA.served;
    this.stamp = stamp;
    return decisions;
  }

  async save(remove, add) {
    await ask("save", { remove, add, folder: DATA.folder });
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

  /** All files share one storage. A decision counts here if it was made at this address, or fits this bench. */
  async load() {
    if (!this.changed) return null;
    this.changed = false;
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(BrowserStorage.PREFIX));
    return keys.map((key) => JSON.parse(localStorage.getItem(key)))
      .filter(({ page, decision }) => (page === location.pathname || isAboutThisBench(decision)) && !isApplied(decision))
      .map(({ decision }) => decision);
  }

  async save(remove, add) {
    for (const decision of remove) localStorage.removeItem(BrowserStorage.PREFIX + keyOf(decision));
    for (const decision of add) {
      localStorage.setItem(BrowserStorage.PREFIX + keyOf(decision), JSON.stringify({ page: location.pathname, decision }));
    }
  }
}
