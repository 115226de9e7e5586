// Draws the planes of the chosen case, and steps through its slices.

const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const MARGIN = 18; // in pixels of the screen, for the side letters
const CLOSE_UP = 2.5;
const WHEEL_STEP = 40; // a touchpad sends many small moves

class Viewer {
  #views;
  #place;
  #voxel;
  #wheel = 0;
  #drawings = 0;

  constructor() {
    new ResizeObserver(() => this.draw()).observe(byId("planes"));
    for (const id of ["show-result", "show-truth", "zoom"]) byId(id).onchange = () => this.draw();
    byId("slider").oninput = (event) => this.#goToSlice(event.target.valueAsNumber);
    byId("planes").addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
  }

  show(item, pictures) {
    const views = (this.#views = pictures?.planes ? pictures : undefined);
    const box = byId("planes");
    box.hidden = !pictures;
    box.classList.toggle("volume", views?.planes.length > 1);
    byId("controls").hidden = !views;
    if (!views) {
      box.replaceChildren(pictures ? element("img", { src: pictures.url, alt: item.name }) : "");
      return;
    }
    const canvasFor = ({ name }) => element("canvas", { role: "img", ariaLabel: name || "Image" });
    box.replaceChildren(...views.planes.map(canvasFor));
    byId("show-truth").parentNode.hidden = stored(item.rows[0], "dice") === undefined;
    byId("slider").max = views.planes[0].pictures.length - 1;
    byId("slider").hidden = views.planes[0].pictures.length < 2;
    this.goTo(views.places.keys().next().value);
  }

  /** `place` is a candidate's rank, or "truth". */
  goTo(place) {
    if (!this.#views?.places.has(place)) return;
    this.#place = place;
    this.#voxel = [...this.#views.places.get(place)];
    for (const row of document.querySelectorAll("[data-place]")) {
      row.ariaSelected = row.dataset.place === place;
    }
    this.draw();
  }

  step(by) {
    if (!this.#views) return;
    const [main] = this.#views.planes;
    this.#goToSlice(main.pictures.indexOf(this.#nearestPicture(main)) + by);
  }

  async draw() {
    const views = this.#views;
    const drawing = ++this.#drawings;
    if (!views) return;
    const pictures = views.planes.map((plane) => this.#nearestPicture(plane));
    this.#showPosition(views.planes[0], pictures[0]);
    byId("planes").ariaBusy = true;
    const contents = await Promise.all(pictures.map(decoded));
    if (drawing !== this.#drawings) return; // the user has moved on
    views.planes.forEach((plane, number) => {
      this.#drawPlane(byId("planes").children[number], plane, pictures[number], contents[number]);
    });
    byId("planes").ariaBusy = false;
  }

  #onWheel(event) {
    if (event.ctrlKey || !this.#views || byId("slider").hidden) return;
    event.preventDefault();
    this.#wheel +=
      event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * WHEEL_STEP;
    if (Math.abs(this.#wheel) < WHEEL_STEP) return;
    this.step(Math.sign(this.#wheel));
    this.#wheel = 0;
  }

  #goToSlice(position) {
    const [{ axis, pictures }] = this.#views.planes;
    if (axis === null) return;
    this.#voxel[axis] = pictures[clamp(position, 0, pictures.length - 1)].index;
    this.draw();
  }

  #nearestPicture({ axis, pictures }) {
    const distance = (picture) => Math.abs(picture.index - (this.#voxel[axis] ?? 0));
    return pictures.reduce((best, picture) =>
      distance(picture) < distance(best) ? picture : best,
    );
  }

  #showPosition(plane, picture) {
    const { pictures } = plane;
    const position = pictures.indexOf(picture);
    const span = pictures.at(-1).index - pictures[0].index + 1;
    const which = span > pictures.length ? `${pictures.length} sampled` : pictures.length;
    byId("slider").value = position;
    byId("slice").value =
      pictures.length > 1 ? `${sliceName(plane, picture)} · ${position + 1} of ${which}` : "";
  }

  #drawPlane(canvas, plane, picture, { image, outlines }) {
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "13px system-ui, sans-serif";
    context.textBaseline = "middle";

    const toScreen = this.#placement(plane, width, height);
    const fromPicture = toScreen.scale(picture.factors[1], picture.factors[0]);
    context.save();
    const { a, b, c, d, e, f } = fromPicture;
    context.transform(a, b, c, d, e, f);
    context.imageSmoothingQuality = "high";
    context.drawImage(image, 0, 0);
    context.restore();

    const outline = (name, colorName, lineWidth) => {
      if (!outlines.has(name)) return;
      const path = new Path2D();
      path.addPath(outlines.get(name), fromPicture);
      Object.assign(context, { strokeStyle: color(colorName), lineWidth, lineCap: "square" });
      context.stroke(path);
    };
    const showsResult = byId("show-result").checked;
    const isCandidate = /^\d/.test(this.#place);
    // The truth is wider, so that it shows where the result lies on it. The result hides a
    // candidate that is part of it.
    if (byId("show-truth").checked) outline("truth", "truth", showsResult ? 2.25 : 1.5);
    if (showsResult && isCandidate) outline(this.#place, "candidate", 1.5);
    if (showsResult) outline("result", "result", 1.5);

    if (isCandidate || this.#views.shape.length === 3) {
      const at = toScreen.transformPoint(this.#pointIn(plane, this.#voxel));
      drawPointers(context, at, width, height, isCandidate ? `#${this.#place}` : "");
    }
    const isAside = plane.axis !== null && picture.index !== this.#voxel[plane.axis];
    const slice = plane.axis !== null && sliceName(plane, picture);
    const caption = [plane.name, slice, isAside && "the nearest in this page"].filter(Boolean);
    drawLabels(context, caption, plane.sides, width, height);
    drawScale(context, toScreen.a / plane.pixel[0], this.#views.unit, width, height);
  }

  /** The matrix from the plane's pixels to the canvas, with equal lengths both ways. */
  #placement(plane, width, height) {
    const [pixelWidth, pixelHeight, shift] = plane.pixel;
    const [rows, columns] = [plane.down, plane.across].map(([axis]) => this.#views.shape[axis]);
    const fit = Math.min(
      Math.max(width - 2 * MARGIN, 1) / (columns * pixelWidth + rows * Math.abs(shift)),
      Math.max(height - 2 * MARGIN, 1) / (rows * pixelHeight),
    );
    const isClose = byId("zoom").checked;
    const place = this.#views.places.get(this.#place);
    const center = isClose ? this.#pointIn(plane, place) : { x: columns / 2, y: rows / 2 };
    return new DOMMatrix()
      .translate(width / 2, height / 2)
      .scale(isClose ? fit * CLOSE_UP : fit)
      .multiply(new DOMMatrix([pixelWidth, 0, shift, pixelHeight, 0, 0]))
      .translate(-center.x, -center.y);
  }

  #pointIn(plane, voxel) {
    const along = ([axis, isFlipped]) =>
      isFlipped ? this.#views.shape[axis] - voxel[axis] - 0.5 : voxel[axis] + 0.5;
    return { x: along(plane.across), y: along(plane.down) };
  }
}

/** By the scan's own indices, as --point takes them. */
const sliceName = (plane, picture) => `${["slice", "row", "column"][plane.axis]} ${picture.index}`;

/** Lines from the edges towards a point, which stop short so that they hide nothing near it. */
function drawPointers(context, { x, y }, width, height, label) {
  const [from, to] = [MARGIN + 4, MARGIN + 18];
  const lines = `M${x} ${from}V${to}M${x} ${height - from}V${height - to}
    M${from} ${y}H${to}M${width - from} ${y}H${width - to}`;
  Object.assign(context, { strokeStyle: color("candidate"), lineWidth: 1.5 });
  context.stroke(new Path2D(lines));
  drawText(context, label, [x + 6, (from + to) / 2], "left", "candidate");
}

/** With a dark rim, as it may lie on bright tissue. */
function drawText(context, text, [x, y], textAlign, colorName) {
  Object.assign(context, { textAlign, fillStyle: color(colorName) });
  Object.assign(context, { strokeStyle: "#000", lineWidth: 3, lineJoin: "round" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

function drawLabels(context, caption, sides, width, height) {
  const edge = MARGIN / 2 + 2;
  const spots = [
    [edge, height / 2],
    [width - edge, height / 2],
    [width / 2, edge],
    [width / 2, height - edge],
  ];
  caption.forEach((line, row) =>
    drawText(context, line, [8, edge + row * MARGIN], "left", "faint"),
  );
  [...sides].forEach((letter, side) => drawText(context, letter, spots[side], "center", "text"));
}

/** A bar of a round length. `scale` is pixels of the screen to a unit. */
function drawScale(context, scale, unit, width, height) {
  const most = width / 5 / scale;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = power * ([5, 2].find((digit) => digit * power <= most) ?? 1);
  drawText(context, `${written(length)} ${unit}`, [width - 10, height - 20], "right", "faint");
  context.fillRect(width - 10 - length * scale, height - 10, length * scale, 2);
}
