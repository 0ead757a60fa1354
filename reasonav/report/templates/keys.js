/** Keys act on the open sample, and only while it is in view. Otherwise they bring it into view. */
function bindKeys(list, currentPlayer, ownKeys = {}) {
  const reveal = () => list.reveal();
  // A card may be far taller than a phone, and its last lines do not say which sample it is.
  const inView = () => [...byId("sample").querySelectorAll("#name, .screen, #scene")].some((part) => {
    const { top, bottom, height } = part.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0) > Math.min(height, innerHeight) / 2;
  });
  const keys = {
    "j": () => list.step(1),
    "k": () => list.step(-1),
    " ": () => currentPlayer()?.toggle(),
    "w": () => currentPlayer()?.playWindow(),
    "ArrowLeft": () => currentPlayer()?.step(-1),
    "ArrowRight": () => currentPlayer()?.step(1),
    "t": () => currentPlayer()?.hearNext(),
    "m": () => document.body.classList.toggle("bare"),
    ...ownKeys,
  };

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (document.querySelector("dialog[open]")) return;
    if (key === "Escape") return reveal();
    const typing = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
    const pressing = key === " " && target.matches("button, input, summary");
    const choosing = key.startsWith("Arrow") && target.matches("[type=radio]");
    // Many keyboards need AltGr or Option for the brackets.
    const shortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(key));
    if (typing || pressing || choosing || shortcut) return;
    if (key === "/") {
      event.preventDefault();
      return document.querySelector("[type=search]")?.focus();
    }
    if (!Object.hasOwn(keys, key) || !list.current) return;
    if (inView()) {
      event.preventDefault();
      if (!event.repeat || /^(Arrow.*|j|k)$/.test(key)) keys[key](list.current);
    } else if (key !== " ") reveal();
  });
}
