/** A clip with any masks over it. It shows only a frame that all of them have, so a mask cannot drift. */
class Screen {
  /** Each layer is a clip or a sheet, with the class that colours it. */
  constructor(layers) {
    this.layers = layers.map(([source, className = ""]) => ({ source, canvas: el("canvas", { className }) }));
    this.element = el("div", { className: "screen" }, this.layers.map(({ canvas }) => canvas));
  }

  show(wanted) {
    const layers = this.layers.filter(({ source }) => !source.failed);
    this.element.classList.toggle("failed", this.layers[0].source.failed);
    for (let frame = wanted; layers.length && frame >= Math.max(wanted - KEPT_FRAMES, 0); frame--) {
      const pictures = layers.map(({ source }) => source.picture(frame));
      if (pictures.every(Boolean)) return this.draw(layers, pictures, frame);
    }
  }

  draw(layers, pictures, frame) {
    const drawn = `${frame} ${layers.length} ${this.element.clientWidth}`;
    if (drawn === this.drawn) return;
    const [width, height] = pictures[0].slice(3);
    const scale = Math.min((this.element.clientWidth * devicePixelRatio) / width, 1) || 1;
    const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
    layers.forEach(({ canvas }, index) => {
      Object.assign(canvas, size).getContext("2d").drawImage(...pictures[index], 0, 0, size.width, size.height);
    });
    this.shape = `${width} / ${height}`;
    this.element.dataset.frame = frame;
    this.drawn = drawn;
  }
}

function referenceFigure(src) {
  return el("figure", { className: "reference" }, el("img", { src, alt: "The reference image" }), el("figcaption", {}, "Reference"));
}
