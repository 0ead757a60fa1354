/** What follows the # of the page's address: the filters and the open sample, so that a link or a reload keeps them. */
const address = {
  read: () => new URLSearchParams(location.hash.slice(1)),

  write(values) {
    const all = this.read();
    for (const [name, value] of Object.entries(values)) {
      if (value) all.set(name, value);
      else all.delete(name);
    }
    history.replaceState(null, "", `#${all}`);
  },

  /** Keeps a form of filters and the address alike. `apply` is given the id of the sample to open, if any. */
  bind(form, apply) {
    const follow = () => {
      const given = this.read();
      form.reset();
      for (const field of form.elements) if (given.has(field.name)) field.value = given.get(field.name);
      apply(given.get("sample"));
    };
    form.onsubmit = (event) => event.preventDefault();
    form.oninput = () => {
      this.write(Object.fromEntries(new FormData(form)));
      apply(null);
    };
    addEventListener("hashchange", () => {
      follow();
      form.scrollIntoView();
    });
    follow();
  },
};
