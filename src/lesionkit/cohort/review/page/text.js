// Elements and numbers. Text enters the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const parseLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SIGNIFICANT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

/** As people write numbers: 12,340 and 0.00123, with no exponent. */
function written(value) {
  if (typeof value !== "number") return value ?? "";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  return (Math.abs(value) >= 100 ? WHOLE : SIGNIFICANT).format(value);
}

const counted = (count, noun) => `${written(count)} ${noun}${count === 1 ? "" : "s"}`;

function say(text) {
  byId("status").textContent = text;
}

/** A notice stays at the top of the page. */
function notice(text) {
  const notices = byId("notices");
  if (!notices.textContent.includes(text)) notices.append(element("p", {}, text));
}
