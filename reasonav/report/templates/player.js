/**
 * Plays clips in step, with a timeline. Every page uses it: it asks for screens and sounds, and puts them
 * and `element` where it wants them. One sound is heard at a time, and its clock leads.
 */
class Player {
  clips = new Map();
  screens = [];
  sounds = [];
  playing = false;
  resizing = new ResizeObserver(() => this.screens.forEach((screen) => screen.show(this.frame)));

  /** Without `frames`, it lasts as long as its longest clip. `advice` is said of a file that does not play. */
  constructor({ frames, window, advice = "", onDrag }) {
    Object.assign(this, { advice, frame: window?.[0] ?? 0 });
    this.timeline = new Timeline(frames ?? 1, (frame) => this.seek(frame), onDrag);
    this.button = el("button", { type: "button", className: "play", onclick: () => this.toggle() }, "Play");
    this.counter = el("output", { className: "frame faint", ariaLive: "off" });
    this.choices = el("span", { className: "controls", role: "radiogroup", ariaLabel: "Listen to" });
    this.faults = el("div", { className: "alarm faults", role: "alert" });
    const steps = [["‹", -1, "One frame back"], ["›", 1, "One frame on"]].map(([sign, by, ariaLabel]) =>
      el("button", { type: "button", ariaLabel, onclick: () => this.step(by) }, sign));
    const excerpt = window && el("button", { type: "button", onclick: () => this.playWindow() }, "Play window");
    const controls = el("div", { className: "controls" }, this.button, excerpt, steps, this.counter, this.choices);
    this.element = el("div", { className: "player" }, this.faults, controls, this.timeline.element);
    this.events = { onChange: () => this.update(), onFault: (file) => this.complain(file) };
    if (window) this.setWindow(window);
    this.update();
  }

  get frames() {
    return this.timeline.frames;
  }

  clip(url) {
    if (!this.clips.has(url)) this.clips.set(url, Object.assign(new Clip(url, this.events), { wanted: this.frame }));
    return this.clips.get(url);
  }

  sheet(url, frames) {
    return new Sheet(url, frames, this.events);
  }

  screen(caption, ...layers) {
    const screen = new Screen(layers.filter(Boolean));
    screen.element.onclick = () => this.toggle();
    screen.element.ondblclick = () => (document.fullscreenElement ? document.exitFullscreen() : screen.element.requestFullscreen());
    this.resizing.observe(screen.element);
    this.screens.push(screen);
    return el("figure", {}, screen.element, el("figcaption", {}, caption));
  }

  /** Offers a sound to listen to. The first is heard. */
  sound(label, url) {
    const choice = el("input", { type: "radio", name: "listen", checked: !this.sounds.length, onchange: () => this.hear() });
    this.choices.append(...(this.sounds.length ? [] : ["Listen to"]), el("label", {}, choice, " ", label));
    this.sounds.push({ choice, clip: this.clip(url) });
    this.hear();
  }

  hear() {
    this.heard = this.sounds.find(({ choice }) => choice.checked).clip;
    for (const clip of this.clips.values()) clip.media.muted = clip !== this.heard;
  }

  listenTo(place) {
    this.sounds[place].choice.checked = true;
    this.hear();
  }

  hearNext() {
    this.sounds[(this.sounds.findIndex(({ choice }) => choice.checked) + 1) % this.sounds.length]?.choice.click();
  }

  setWindow(window) {
    this.window = window;
    this.timeline.setWindow(window);
  }

  complain({ url }) {
    const name = decodeURIComponent(url);
    let text = `${name} is missing, or this browser cannot play it. ${this.advice}`;
    if (url.startsWith("previews/")) {
      text = "A browser cannot play this clip as it was given, and there is no preview of it. " +
        "`reasonav view RESULTS` makes one, and with --save-previews keeps it for this page.";
    }
    this.faults.append(el("p", {}, text));
    this.update();
  }

  update() {
    const clips = [...this.clips.values()];
    // A sound is padded by a frame or two, which is no reason to lengthen the timeline.
    const longest = Math.max(0, ...clips.map(({ media }) => Math.round(media.duration * FPS)).filter(Number.isFinite));
    if (longest > this.frames + 4) this.timeline.setLength(longest);
    for (const screen of this.screens) {
      screen.show(this.frame);
      // All have the shape of the first, so that they stand in rows.
      if (this.screens[0].shape) screen.element.style.aspectRatio = this.screens[0].shape;
    }
    this.timeline.set("frame", this.frame);
    this.button.textContent = this.playing ? "Pause" : "Play";
    const waiting = clips.some((clip) => !clip.failed && !clip.media.readyState);
    this.counter.value = waiting ? "Loading" : `Frame ${this.frame}, ${(this.frame / FPS).toFixed(2)} s`;
  }

  seek(frame) {
    this.stop();
    this.frame = clamp(frame, 0, this.frames - 1);
    for (const clip of this.clips.values()) clip.seek(this.frame);
    this.update();
  }

  step(by) {
    this.seek(this.frame + by);
  }

  play(start = this.frame + 1 < this.frames ? this.frame : 0, end = Infinity) {
    this.seek(start);
    this.playing = true;
    const begin = () => {
      const clips = [...this.clips.values()];
      if (!clips.every((clip) => clip.ready)) return this.soon(begin);
      // A clip that has ended would start again. A pause interrupts the promise, and a fault has its own event.
      for (const { media, failed } of clips) if (!failed && !media.ended) media.play().catch(() => {});
      this.advance(end);
    };
    begin();
    this.update();
  }

  advance(end) {
    const running = [...this.clips.values()].filter((clip) => clip.running);
    const lead = running.includes(this.heard) ? this.heard : running[0];
    const time = lead?.media.currentTime ?? Infinity;
    if (time * FPS >= Math.min(end, this.frames)) return this.seek(Math.min(end, this.frames) - 1);
    for (const clip of running) clip.follow(time);
    // The pictures wait for the slowest clip, for as long as the others still have that frame.
    const slowest = Math.min(...running.map(({ media }) => media.currentTime));
    this.frame = Math.max(Math.floor(slowest * FPS), Math.floor(time * FPS) - KEPT_FRAMES + 3, this.frame);
    this.update();
    this.soon(() => this.advance(end));
  }

  soon(action) {
    this.next = requestAnimationFrame(action);
  }

  stop() {
    this.playing = false;
    cancelAnimationFrame(this.next);
    for (const { media } of this.clips.values()) media.pause();
  }

  toggle() {
    if (this.playing) this.seek(this.frame);
    else this.play();
  }

  playWindow() {
    this.play(...(this.window ?? []));
  }

  close() {
    this.stop();
    this.resizing.disconnect();
    for (const clip of this.clips.values()) clip.close();
  }
}
