// Joins the parts, and gives them their keys and buttons.

const hasPictures = cases.some((item) => item.picture);
byId("app").classList.toggle("plain", !hasPictures);
byId("app").classList.toggle("ranked", positions.has("rank"));

const viewer = new Viewer();
const decisions = new Decisions(() => {
  list.refresh();
  showProgress();
});
const list = new CaseList(decisions, hasPictures ? 3 : 5, showCase);
let shownCase;

function showCase(item) {
  byId("case").hidden = !item;
  byId("nothing").hidden = Boolean(item);
  if (item !== shownCase) {
    const pictures = item && picturesOf(item);
    if (item) showDetails(item, pictures);
    viewer.show(item, pictures);
    shownCase = item;
  }
  if (!item) return;
  byId("verdict").hidden = !item.id;
  byId("accept").ariaPressed = decisions.of(item) === "accepted";
  byId("reject").ariaPressed = decisions.of(item) === "rejected";
}

function showProgress() {
  const results = cases.filter((item) => item.id);
  const counts = ["accepted", "rejected"].map(
    (decision) => results.filter((item) => decisions.of(item) === decision).length,
  );
  const [accepted, rejected, open] = [...counts, results.length - counts[0] - counts[1]].map(
    written,
  );
  byId("tally").textContent = `${accepted} accepted · ${rejected} rejected · ${open} to go`;
  counts.forEach((count, part) => {
    byId("bar").children[part].style.width = `${(100 * count) / (results.length || 1)}%`;
  });
}

const LONGEST_LIST = 6; // the numbers of a box; of a longer one, only the count is shown

/** The first row of the summary without its intervals, and then the parameters. */
function showHeadline() {
  const summary = Object.entries(run.summary).filter(
    ([name]) => !/^label$|_(low|high)$/.test(name),
  );
  const brief = (value) => {
    if (!Array.isArray(value)) return String(value);
    const names = value.map((each) => each?.name ?? each); // a filter of radiomics has a name
    return String(names.length > LONGEST_LIST ? names.length : names);
  };
  const facts = [...summary, ...Object.entries(run.parameters)]
    .filter(([name, value]) => name !== "sha256" && value !== null && value !== "")
    .map(([name, value]) =>
      element("span", {}, `${heading(name)} `, element("strong", {}, brief(value))),
    );
  byId("headline").append(element("span", {}, "Last run:"), ...facts);

  if (cases.some((item) => item.parameters)) {
    notice("These results were made with different parameters. Each case shows its own.");
  }
  const shortfall = [
    run.reduced && `${counted(run.reduced, "case")} with fewer or smaller pictures`,
    run.left_out && `${counted(run.left_out, "case")} with none`,
  ].filter(Boolean);
  if (shortfall.length) {
    const budget = written(run.budget / 1e6);
    notice(`To keep its pictures within ${budget} MB, this page has ${shortfall.join(" and ")}.`);
  }
}

/** A decision moves on to the next case. Clearing one does not. */
function decide(decision) {
  const item = list.chosen;
  if (!item?.id) return;
  const isLast = item === list.items.at(-1);
  decisions.set([[item, decision]]);
  if (decision && list.chosen === item) list.move(1);
  say(
    `${capitalized(decision ?? "cleared")} ${item.name}${isLast ? ", the last in the list" : ""}.`,
  );
}

function undo() {
  const items = decisions.undo();
  if (list.items.includes(items[0])) list.choose(items[0]);
  if (items.length === 1) say(`Undid the decision on ${items[0].name}.`);
  else say(items.length ? `Undid ${counted(items.length, "decision")}.` : "Nothing to undo.");
}

const PAGE_OF_CASES = 10;
/** These repeat while a key is held. */
const MOVES = {
  arrowdown: () => list.move(1),
  arrowup: () => list.move(-1),
  j: () => list.move(1),
  k: () => list.move(-1),
  pagedown: () => list.move(PAGE_OF_CASES),
  pageup: () => list.move(-PAGE_OF_CASES),
  home: () => list.move(-Infinity),
  end: () => list.move(Infinity),
  arrowright: () => viewer.step(1),
  arrowleft: () => viewer.step(-1),
};
const ACTIONS = {
  a: () => decide("accepted"),
  r: () => decide("rejected"),
  c: () => decide(undefined),
  u: undo,
  o: () => byId("show-result").click(),
  t: () => byId("show-truth").click(),
  z: () => byId("zoom").click(),
  s: () => byId("overview").showModal(),
  e: () => exportDecisions(decisions),
  "/": () => byId("filters").elements.text.select(),
  0: () => viewer.goTo("truth"),
  ...Object.fromEntries([..."123456789"].map((rank) => [rank, () => viewer.goTo(rank)])),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (byId("overview").open) return;
  if (event.target.closest("#filters")) {
    const isDone = key === "escape" || (key === "enter" && event.target.matches("input"));
    if (isDone) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const action = isShortcut ? key === "z" && !event.shiftKey && undo : (MOVES[key] ?? ACTIONS[key]);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key in MOVES) action();
});

// After a choice with the mouse, the keys go back to the review.
let usesPointer = false;
addEventListener("pointerdown", () => (usesPointer = true));
addEventListener("keyup", ({ key }) => key === "Tab" && (usesPointer = false));
byId("filters").onchange = ({ target }) => usesPointer && target.matches("select") && target.blur();

byId("accept").onclick = ACTIONS.a;
byId("reject").onclick = ACTIONS.r;
byId("export").onclick = ACTIONS.e;
byId("open-overview").onclick = ACTIONS.s;
byId("facts").onclick = ({ target }) => viewer.goTo(target.closest("[data-place]")?.dataset.place);
byId("import").onclick = () => byId("import-file").click();
byId("import-file").onchange = async ({ target }) => {
  if (target.files.length) importDecisions(decisions, await target.files[0].text());
  target.value = "";
};

showHeadline();
showProgress();
list.start();
