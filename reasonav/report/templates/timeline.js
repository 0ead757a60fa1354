/** Lanes on one axis of frames, with the window and the playhead across them. A click seeks. */
class Timeline {
  /** With `onDrag`, a drag gives the frames from which and to which it went. Without, it seeks. */
  constructor(frames, onSeek, onDrag) {
    this.labels = el("div", { className: "labels" });
    this.lanes = el("div", { className: "lanes" }, el("div", { className: "window" }), el("div", { className: "playhead" }));
    this.element = el("div", { className: "timeline" }, this.labels, this.lanes);
    this.setLength(frames);
    this.lanes.onpointerdown = (down) => {
      if (down.button !== 0) return;
      this.lanes.setPointerCapture(down.pointerId);
      onSeek(this.frameAt(down));
      this.lanes.onpointermove = (move) => {
        if (Math.abs(move.clientX - down.clientX) < 5) return;
        const edges = [this.frameAt(down), this.frameAt(move)];
        onDrag?.(Math.min(...edges), Math.max(...edges) + 1);
        onSeek(edges[1]);
      };
    };
    this.lanes.onlostpointercapture = () => (this.lanes.onpointermove = null);
  }

  frameAt({ clientX }) {
    const { left, width } = this.lanes.getBoundingClientRect();
    return clamp(Math.floor(((clientX - left) / width) * this.frames), 0, this.frames - 1);
  }

  set(name, frames) {
    this.element.style.setProperty(`--${name}`, frames);
  }

  setLength(frames) {
    this.frames = frames;
    this.set("frames", frames);
  }

  setWindow([start, end]) {
    this.set("start", start);
    this.set("end", end);
  }

  /** `content` spans `frames` frames from the start. `size` is "thin" or "tall". */
  add(label, content, { frames = this.frames, size = "" } = {}) {
    const lane = el("div", { className: `lane ${size}` }, content);
    lane.style.setProperty("--own", frames);
    this.labels.append(el("div", { className: `lane ${size}` }, label));
    this.lanes.append(lane);
  }
}

/** Bars for a lane, from values in 0..1: standing, or mirrored like a waveform. */
function bars(values, className, mirrored = false) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
  const steps = values.map((value, x) => `M${x} ${mirrored ? (1 - value) / 2 : 1 - value}h1v${value}h-1z`);
  path.setAttribute("d", steps.join(""));
  const attributes = { viewBox: `0 0 ${values.length} 1`, preserveAspectRatio: "none", class: className };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  return svg;
}
