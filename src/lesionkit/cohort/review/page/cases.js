// The run and its cases, as cohort/review/records.py describes them.

const [run, ...cases] = parseLines(byId("data").textContent);
const positions = new Map(run.columns.map((column, position) => [column, position]));
const INFINITIES = new Map([
  ["inf", Infinity],
  ["-inf", -Infinity],
  ["nan", undefined],
]);
const HEADINGS = new Map([
  ["dice", "Dice"],
  ["iou", "IoU"],
  ["hd95", "HD95"],
]);
const SHARES = ["score", "dice", "iou"];
const MM3_IN_A_ML = 1000;

cases.forEach((item, number) => Object.assign(item, { number, rows: item.rows ?? [] }));

const heading = (column) => HEADINGS.get(column) ?? column;
const canFind = ["find", "evaluate", "segment"].includes(run.command);

/** As the run's table has it. */
const stored = (row, column) => row?.[positions.get(column)] ?? undefined;

function storedSizeUnit(row) {
  if (stored(row, "size_unit")) return stored(row, "size_unit");
  if (stored(row, "unit") !== "mm") return stored(row, "unit");
  return stored(row, "slice") === undefined ? "mm²" : "mm³"; // lesionkit 0.1 did not say
}

/** In the unit in which it is shown. */
function valueOf(row, column) {
  const value = stored(row, column);
  if (column === "size" && storedSizeUnit(row) === "mm³") return value / MM3_IN_A_ML;
  return INFINITIES.has(value) ? INFINITIES.get(value) : value;
}

function unitOf(row, column) {
  if (column === "size") return storedSizeUnit(row)?.replace("mm³", "mL");
  if (column === "diameter") return stored(row, "unit");
  return column === "hd95" ? stored(row, "hd95_unit") : undefined;
}

function shown(row, column) {
  const value = valueOf(row, column);
  if (typeof value !== "number") return written(value);
  // Rounded down, so that a score below the threshold of 0.5 never reads 0.50.
  if (column === "score") return (Math.floor(value * 100 + 1e-9) / 100).toFixed(2);
  if (SHARES.includes(column) || column.startsWith("p_")) return value.toFixed(2);
  return [written(value), unitOf(row, column)].filter(Boolean).join(" ");
}

/** The text for --point. Older results have only the centroid. */
function pointOf(row) {
  const centroid = ["slice", "row", "column"].map((axis) => stored(row, axis)?.toFixed(1));
  return stored(row, "point") ?? centroid.filter(Boolean).join(",");
}

const hasFinding = (item) => stored(item.rows[0], "pixels") > 0;
const candidatesOf = (item) => item.rows.filter((row) => stored(row, "rank"));

const numericColumns = run.columns.filter(
  (column) =>
    column !== "rank" &&
    cases.some((item) => item.rows.some((row) => typeof valueOf(row, column) === "number")),
);
