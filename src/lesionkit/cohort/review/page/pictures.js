// Reads the pictures of a case, as cohort/review/drawing.py writes them, when it is chosen.

const VIEWS_FORMAT = 1;

/** Views of the scan, or {url} for a plain picture, or undefined if the page has neither. */
function picturesOf(item) {
  let about, pictures;
  try {
    [about, ...pictures] = parseLines(byId(`pictures-${item.number}`).textContent);
  } catch {
    return undefined;
  }
  if (about.url) return about;
  if (about.format !== VIEWS_FORMAT) return undefined;
  const full = pictures.filter((picture) => !picture.small);
  const kept = full.length ? full : pictures;
  const planes = about.planes.map(([name, axis, down, across, pixel, sides], number) => {
    const own = kept.filter((picture) => picture.plane === number);
    own.sort((a, b) => a.index - b.index);
    return { name, axis, down, across, pixel, sides, pictures: own };
  });
  return {
    ...about,
    planes: planes.filter((plane) => plane.pictures.length),
    places: new Map(about.places),
    isReduced: full.length < about.pictures,
  };
}

/** Resolves to the picture's image and the outline of each layer, in the picture's pixels. */
function decoded(picture) {
  async function decode() {
    const image = await createImageBitmap(new Blob([bytesOf(picture.jpeg)]));
    const outlines = new Map();
    for (const [name, layer] of Object.entries(picture.layers)) {
      outlines.set(name, await outlineOf(layer));
    }
    return { image, outlines };
  }
  return (picture.decoded ??= decode());
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

/** Along the edges of the pixels, so that it shows exactly which are inside. */
async function outlineOf([top, left, height, width, deflated]) {
  const stream = new Blob([bytesOf(deflated)])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"));
  const bits = new Uint8Array(await new Response(stream).arrayBuffer());
  function isInside(row, column) {
    if (row < 0 || column < 0 || row >= height || column >= width) return 0;
    const position = row * width + column;
    return (bits[position >> 3] >> (7 - (position & 7))) & 1;
  }

  const path = new Path2D();
  function addEdge(row, column, down, across) {
    path.moveTo(left + column, top + row);
    path.lineTo(left + column + across, top + row + down);
  }
  for (let row = 0; row <= height; row++) {
    for (let column = 0; column <= width; column++) {
      const here = isInside(row, column);
      if (here !== isInside(row - 1, column)) addEdge(row, column, 0, 1);
      if (here !== isInside(row, column - 1)) addEdge(row, column, 1, 0);
    }
  }
  return path;
}
