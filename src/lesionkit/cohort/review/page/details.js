// The words and numbers of the chosen case.

const PATIENT_AXES = ["lps_x_mm", "lps_y_mm", "lps_z_mm"];
const CANDIDATE_COLUMNS = [
  ...["rank", "score", "size", "size_unit", "diameter", "unit", "slice", "row", "column", "point"],
  ...PATIENT_AXES,
];
const ownColumns = run.columns.filter(
  (column) => !canFind || (!CANDIDATE_COLUMNS.includes(column) && column !== "hd95_unit"),
);

function showDetails(item, pictures) {
  byId("name").textContent = item.name;
  const about = [
    item.label,
    item.patient && `patient ${item.patient}`,
    item.title,
    item.parameters,
  ];
  byId("about").textContent = about.filter(Boolean).join(" · ");
  byId("remarks").replaceChildren(...remarksOn(item, pictures));

  const facts = [];
  const isBrief = canFind || pictures;
  if (item.rows.length) facts.push(isBrief ? scoresOf(item.rows[0]) : measuresOf(item.rows));
  const showsTruth = pictures?.places?.has("truth");
  if (candidatesOf(item).length || showsTruth) facts.push(placesOf(item, showsTruth));
  if (item.picture && (!pictures || pictures.isReduced)) {
    const link = element(
      "a",
      { href: encodeURIComponent(item.picture.toWellFormed()), target: "_blank" },
      item.picture,
    );
    const text = pictures ? "The page has room for only some" : "The page holds none";
    facts.push(element("p", { className: "faint" }, `${text} of this case's pictures. See `, link));
  }
  byId("facts").replaceChildren(...facts);
}

function remarksOn(item, pictures) {
  const remarks = [
    ["cause", item.cause && `${capitalized(item.group)}: ${item.cause}`],
    ["warning", item.warning && `Warning: ${item.warning}`],
    ...(item.kept ?? []).map((text) => ["warning", `${capitalized(text)}.`]),
    [
      "warning",
      item.corrected &&
        `The export names your ${item.corrected}. The pictures and numbers are of the computed mask.`,
    ],
    [
      "faint",
      pictures?.url &&
        canFind &&
        "This result has only its overlay: one slice, as its file stores it.",
    ],
  ];
  return remarks
    .filter(([, text]) => text)
    .map(([className, text]) => element("p", { className }, text));
}

const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

function scoresOf(row) {
  const pair = (term, text) => element("div", {}, element("dt", {}, term), element("dd", {}, text));
  const columns = ownColumns.filter((column) => shown(row, column) !== "");
  const pairs = columns.map((column) =>
    column === "pixels" && stored(row, column) === 0
      ? pair("result", "no finding")
      : pair(heading(column), shown(row, column)),
  );
  return element("dl", {}, ...pairs);
}

const tableRow = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

/** A line for each measure, and a column for each of the case's rows. */
function measuresOf(rows) {
  const lines = ownColumns
    .map((column) => [heading(column), ...rows.map((row) => shown(row, column))])
    .filter(([, ...cells]) => cells.some(Boolean));
  return element("table", {}, ...lines.map((cells) => tableRow("td", cells)));
}

/** The candidates, and the truth if the planes do not pass through it anyway. */
function placesOf(item, showsTruth) {
  const candidates = candidatesOf(item);
  const isPlaced = stored(candidates[0], PATIENT_AXES[0]) !== undefined;
  const header = ["Candidate", "Score", "Size", "Diameter", "--point", isPlaced ? "LPS, mm" : ""];
  const placeRow = (place, cells) => {
    const row = tableRow("td", cells);
    row.dataset.place = place;
    row.lastChild.colSpan = header.length - cells.length + 1;
    return row;
  };
  const rows = candidates.map((row) =>
    placeRow(stored(row, "rank"), [
      `#${stored(row, "rank")}`,
      ...["score", "size", "diameter"].map((column) => shown(row, column)),
      element("code", {}, pointOf(row)),
      isPlaced ? PATIENT_AXES.map((axis) => stored(row, axis).toFixed(1)).join(", ") : "",
    ]),
  );
  if (rows.length) rows.unshift(tableRow("th", header));
  if (showsTruth) rows.push(placeRow("truth", ["Truth (key 0)"]));
  return element("table", {}, ...rows);
}
