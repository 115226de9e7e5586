// The cases, filtered and sorted. Only the rows that can be seen are in the document.

const ROW_HEIGHT = 40;
const MARKS = { accepted: "✓", rejected: "✕" };
const GROUPS = ["results", "failed", "not run", "not searched"];
// They stand for columns of the list, and no column of a table has a space at its start.
const BY_NAME = " name";
const BY_DECISION = " decision";
const collator = new Intl.Collator("en", { numeric: true });

class CaseList {
  items = [];
  chosen;
  #group = GROUPS.find((group) => cases.some((item) => item.group === group));
  #sorting = { column: positions.has("dice") ? "dice" : BY_NAME, sign: 1 };
  #filters = byId("filters").elements;
  #sorted = [];
  #mostColumns;
  #decisions;
  #onChoose;

  constructor(decisions, mostColumns, onChoose) {
    this.#decisions = decisions;
    this.#mostColumns = mostColumns;
    this.#onChoose = onChoose;
    const { label, column, finding } = this.#filters;
    const labels = [...new Set(cases.map((item) => item.label))].filter(Boolean);
    for (const text of labels.sort(collator.compare)) label.add(new Option(text, text));
    for (const name of numericColumns) column.add(new Option(heading(name), name));
    label.hidden = !labels.length;
    finding.hidden = !canFind;

    byId("filters").onsubmit = (event) => event.preventDefault();
    byId("filters").oninput = ({ target }) => {
      if (target === column && column.value) this.#sorting = { column: column.value, sign: 1 };
      if (target === column) this.#sort();
      this.#restart();
    };
    byId("browser").style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    byId("scroller").onscroll = () => this.#drawRows();
    new ResizeObserver(() => this.#drawRows()).observe(byId("scroller"));
  }

  start() {
    this.#sort();
    this.#restart();
  }

  /** After decisions have changed. The chosen case stays, or else the one that took its place. */
  refresh() {
    const position = this.items.indexOf(this.chosen);
    this.#filter();
    const stays = this.items.includes(this.chosen);
    this.choose(stays ? this.chosen : this.items[clamp(position, 0, this.items.length - 1)]);
  }

  move(by) {
    this.choose(this.items[clamp(this.items.indexOf(this.chosen) + by, 0, this.items.length - 1)]);
  }

  choose(item) {
    const scroller = byId("scroller");
    const top = this.items.indexOf(item) * ROW_HEIGHT;
    // The next case stays in view too.
    scroller.scrollTop = clamp(
      scroller.scrollTop,
      top + 2 * ROW_HEIGHT - scroller.clientHeight,
      top,
    );
    this.chosen = item;
    this.#drawRows();
    this.#onChoose(item);
  }

  #restart() {
    this.#filter();
    this.#drawGroups();
    this.#drawHeads();
    this.choose(this.items[0]);
  }

  /** Cases without the value come last either way, and sizes in different units stay apart. */
  #sort() {
    const { column, sign } = this.#sorting;
    const keyOf = (item) => {
      if (column === BY_NAME) return item.name;
      if (column === BY_DECISION) return this.#decisions.of(item) ?? "undecided";
      return valueOf(item.rows[0], column);
    };
    const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : (a > b) - (a < b));
    const keyed = cases.map((item) => ({
      item,
      key: keyOf(item),
      unit: unitOf(item.rows[0], column),
    }));
    keyed.sort(
      (a, b) =>
        (a.key === undefined) - (b.key === undefined) ||
        (a.unit > b.unit) - (a.unit < b.unit) ||
        sign * compare(a.key, b.key),
    );
    this.#sorted = keyed.map(({ item }) => item);
  }

  #filter() {
    const { text, label, decision, finding, column, least, most } = this.#filters;
    const words = text.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasRange = column.value && (least.value || most.value);
    const [low, high] = [Number(least.value || -Infinity), Number(most.value || Infinity)];
    const isInRange = (row) =>
      valueOf(row, column.value) >= low && valueOf(row, column.value) <= high;
    least.disabled = most.disabled = !column.value;

    const members = this.#sorted.filter((item) => item.group === this.#group);
    this.items = members.filter(
      (item) =>
        words.every((word) => searchableText(item).includes(word)) &&
        (!label.value || item.label === label.value) &&
        (!decision.value || (this.#decisions.of(item) ?? "undecided") === decision.value) &&
        (!finding.value || hasFinding(item) === (finding.value === "with")) &&
        // A finding counts by its best candidate, and a measured case by any of its regions.
        (!hasRange || (canFind ? isInRange(item.rows[0]) : item.rows.some(isInRange))),
    );
    const part = this.items.length < members.length ? `${written(this.items.length)} of ` : "";
    byId("count").textContent = part + counted(members.length, "case");
    byId("rows").style.height = `${this.items.length * ROW_HEIGHT}px`;
  }

  /** The most telling ones, and the one that the user has picked. */
  #columns() {
    if (this.#group !== "results") return [];
    const telling = (run.command === "predict" ? ["prediction"] : ["score", "size", "dice"]).filter(
      (column) => positions.has(column),
    );
    const columns = positions.has("score")
      ? telling
      : [...new Set([...telling, ...numericColumns])];
    const first = columns.slice(0, this.#mostColumns);
    const picked = this.#filters.column.value;
    return !picked || first.includes(picked)
      ? first
      : [...columns.slice(0, this.#mostColumns - 1), picked];
  }

  #drawGroups() {
    const buttons = GROUPS.flatMap((group) => {
      const count = cases.filter((item) => item.group === group).length;
      const onclick = () => {
        this.#group = group;
        byId("filters").reset();
        this.#restart();
      };
      const className = { failed: "cause", results: "" }[group] ?? "warning";
      const properties = { onclick, className, ariaPressed: group === this.#group };
      return count ? element("button", properties, `${capitalized(group)} ${written(count)}`) : [];
    });
    byId("groups").replaceChildren(...buttons);
  }

  #drawHeads() {
    const head = (column, text, title = text) => {
      const isSorted = column === this.#sorting.column;
      const onclick = () => {
        this.#sorting = { column, sign: isSorted ? -this.#sorting.sign : 1 };
        this.#sort();
        this.#restart();
      };
      const arrow = this.#sorting.sign > 0 ? "↑ " : "↓ ";
      const properties = {
        onclick,
        title: `Sort by ${title}`,
        className: isSorted ? "sorted" : "",
      };
      return element(
        "button",
        properties,
        isSorted && column !== BY_DECISION ? arrow + text : text,
      );
    };
    const columns = this.#columns();
    const own = columns.map((column) => head(column, heading(column)));
    byId("heads").replaceChildren(
      head(BY_DECISION, "✓", "decision"),
      head(BY_NAME, "name"),
      ...own,
    );
  }

  #drawRows() {
    const { scrollTop, clientHeight } = byId("scroller");
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const visible = this.items.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1);
    const columns = this.#columns();
    const rows = visible.map((item, offset) => this.#row(item, first + offset, columns));
    byId("rows").replaceChildren(...rows);
  }

  #row(item, position, columns) {
    const decision = this.#decisions.of(item);
    const flags = [
      canFind && !item.cause && !hasFinding(item) && "no finding",
      item.warning && "warning",
      item.corrected && "corrected",
    ].filter(Boolean);
    const note = element("small", { className: "faint" }, item.cause ?? item.label ?? "", " ");
    note.append(element("span", { className: "warning" }, flags.join(", ")));
    const row = element(
      "div",
      { className: "row", role: "option", ariaSelected: item === this.chosen },
      element("span", { className: decision ?? "", title: decision ?? "" }, MARKS[decision] ?? ""),
      element(
        "span",
        { title: item.title },
        element("span", { className: "name" }, item.name),
        note,
      ),
      ...columns.map((column) => element("span", {}, shown(item.rows[0], column))),
    );
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.onclick = () => this.choose(item);
    return row;
  }
}

function searchableText(item) {
  const { name, title, label, patient, cause, warning, kept, parameters, corrected } = item;
  const flags = [
    warning && "warning",
    corrected && "corrected",
    stored(item.rows[0], "prediction"),
  ];
  item.text ??= [name, title, label, patient, cause, warning, kept, parameters, ...flags]
    .join(" ")
    .toLowerCase();
  return item.text;
}
