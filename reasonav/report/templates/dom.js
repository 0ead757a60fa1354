const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);

/** A new element. Text among its children stays text, and what is null or false is left out. */
function el(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  fill(made, ...children);
  return made;
}

function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

/** Shows the text in this element, or hides the element if there is none. */
function say(element, text) {
  element.hidden = !text;
  if (element.textContent !== (text || "")) element.textContent = text || "";
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const options = (values) => [...new Set(values)].map((value) => new Option(value, value));

/** Text as it is searched: without case or accents. */
const searchable = (...texts) => texts.join(" ").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** A test of searchable text: each word of the query must be part of it. */
function searchFor(query) {
  const parts = searchable(query).split(/\s+/);
  return (text) => parts.every((part) => text.includes(part));
}
