const FPS = 25;
const KEPT_FRAMES = 10;
const WIDEST = 1280;

/**
 * One video or sound. Two videos never run exactly in step, so a clip keeps copies of its latest pictures,
 * and the player shows those that belong together.
 */
class Clip {
  pictures = new Map();
  wanted = 0;
  failed = false;

  constructor(url, { onChange, onFault }) {
    Object.assign(this, { url, onChange, onFault });
    this.media = el("video", { muted: true, playsInline: true, preload: "auto", src: url });
    this.media.onloadedmetadata = () => this.loaded();
    this.media.onseeked = () => this.keep(this.wanted);
    this.media.oncanplay = onChange;
    this.media.onerror = () => this.fail();
    this.watch();
  }

  get ready() {
    return this.failed || (this.media.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA && !this.media.seeking && !this.fetching);
  }

  get running() {
    return !this.failed && !this.media.paused && !this.media.ended;
  }

  /** From a server without byte ranges, a browser seeks to the start instead. A copy in memory can seek. */
  async loaded() {
    const { seekable, duration, src } = this.media;
    if (!src.startsWith("http") || (seekable.length && seekable.end(0) > duration / 2)) return this.seek(this.wanted);
    this.fetching = true;
    try {
      const copy = await (await fetch(src)).blob();
      if (!this.closed) this.media.src = URL.createObjectURL(copy);
    } catch {
      this.fail();
    }
    this.fetching = false;
  }

  fail() {
    this.failed = true;
    if (!this.closed) this.onFault(this);
  }

  watch() {
    this.media.requestVideoFrameCallback((_, { mediaTime }) => {
      if (this.closed) return;
      if (this.running && !this.media.seeking) this.keep(Math.round(mediaTime * FPS));
      this.watch();
    });
  }

  keep(frame) {
    const { videoWidth, videoHeight } = this.media;
    if (videoWidth && !this.media.seeking) {
      const oldest = this.pictures.size >= KEPT_FRAMES && this.pictures.keys().next().value;
      const picture = this.pictures.get(frame) ?? this.pictures.get(oldest) ?? el("canvas");
      if (!this.pictures.has(frame)) this.pictures.delete(oldest);
      const scale = Math.min(WIDEST / videoWidth, 1);
      const [width, height] = [videoWidth, videoHeight].map((side) => Math.round(side * scale));
      if (picture.width !== width || picture.height !== height) Object.assign(picture, { width, height });
      picture.getContext("2d").drawImage(this.media, 0, 0, width, height);
      this.pictures.set(frame, picture);
    }
    this.onChange();
  }

  /** The arguments of `drawImage` that give this frame, or null if it is not kept. */
  picture(frame) {
    const kept = this.pictures.get(frame);
    return kept ? [kept, 0, 0, kept.width, kept.height] : null;
  }

  seek(frame) {
    this.wanted = frame;
    this.pictures.clear();
    // A frame's very edge may round to the frame before.
    if (this.media.readyState) this.media.currentTime = (frame + 0.5) / FPS;
  }

  /** Runs a little faster or slower until it is at this time. A jump would stall it. */
  follow(time) {
    const ahead = this.media.currentTime - time;
    if (this.media.seeking) return;
    if (Math.abs(ahead) > 1) return this.seek(Math.floor(time * FPS));
    const rate = Math.abs(ahead) < 0.5 / FPS ? 1 : clamp(1 - Math.round(ahead * 30) / 10, 0.5, 1.5);
    if (this.media.playbackRate !== rate) this.media.playbackRate = rate;
  }

  /** A browser allows only so many players at once. */
  close() {
    this.closed = true;
    URL.revokeObjectURL(this.media.src);
    this.media.removeAttribute("src");
    this.media.load();
  }
}

/** A picture that has each frame of a clip, one below another. */
class Sheet {
  failed = false;

  constructor(url, frames, { onChange, onFault }) {
    Object.assign(this, { url, frames });
    const onerror = () => {
      this.failed = true;
      onFault(this);
    };
    this.image = el("img", { src: url, onload: onChange, onerror });
  }

  picture(frame) {
    const height = this.image.naturalHeight / this.frames;
    return height ? [this.image, 0, frame * height, this.image.naturalWidth, height] : null;
  }
}
