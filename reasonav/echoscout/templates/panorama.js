/** An episode's panorama, with its target, its sounds and the views so far. */
class Panorama {
  constructor(replay) {
    this.replay = replay;
    this.canvas = el("canvas", { id: "scene", width: 1280, height: 640, role: "img", ariaLabel: "The panorama" });
    this.pen = this.canvas.getContext("2d");
    this.degree = this.canvas.width / 360;
    this.picture = el("img", { onload: () => this.draw(this.step) });
    if (replay.picture) this.picture.src = replay.picture;
  }

  place(yaw, pitch) {
    return [((((yaw + 180) % 360) + 360) % 360) * this.degree, (90 - pitch) * this.degree];
  }

  dot(yaw, pitch, radius) {
    this.pen.beginPath();
    this.pen.arc(...this.place(yaw, pitch), radius, 0, 2 * Math.PI);
    this.pen.stroke();
    this.pen.fill();
  }

  label(text, yaw, pitch) {
    const { pen } = this;
    const [x, y] = this.place(yaw, pitch);
    pen.textAlign = x > this.canvas.width - 160 ? "right" : "left";
    const at = [x + (pen.textAlign === "left" ? 12 : -12), Math.max(y - 8, 18)];
    pen.strokeText(text, ...at);
    pen.fillText(text, ...at);
  }

  /** The edge of a view is curved on a panorama, so it is traced point by point. */
  outline({ yaw, pitch }, colour, size) {
    this.pen.fillStyle = colour;
    const tilt = (pitch * Math.PI) / 180;
    for (let along = -1; along <= 1; along += 1 / 200) {
      for (const [right, up] of [[along, -1], [along, 1], [-1, along], [1, along]]) {
        const x = right * DATA.half[0];
        const forward = Math.cos(tilt) - up * DATA.half[1] * Math.sin(tilt);
        const upward = Math.sin(tilt) + up * DATA.half[1] * Math.cos(tilt);
        const angles = [Math.atan2(x, forward), Math.atan2(upward, Math.hypot(x, forward))];
        const [aside, height] = angles.map((angle) => (angle * 180) / Math.PI);
        this.pen.fillRect(...this.place(yaw + aside, height).map((at) => at - size / 2), size, size);
      }
    }
  }

  draw(step) {
    const { pen, canvas, replay } = this;
    const poses = [...replay.steps, replay.end].slice(0, step + 1);
    const [yaw, pitch, aside, upward] = replay.target;
    this.step = step;
    pen.clearRect(0, 0, canvas.width, canvas.height);
    if (this.picture.naturalWidth) pen.drawImage(this.picture, 0, 0, canvas.width, canvas.height);
    Object.assign(pen, { lineWidth: 3, strokeStyle: "#25d366", font: "bold 17px system-ui, sans-serif" });
    const [[x, y], width, height] = [this.place(yaw, pitch), 2 * aside * this.degree, 2 * upward * this.degree];
    // Also a full turn to each side, for a box that crosses the picture's edge.
    for (const turn of [-1, 0, 1]) pen.strokeRect(x + turn * canvas.width - width / 2, y - height / 2, width, height);
    Object.assign(pen, { strokeStyle: "#000", fillStyle: "#f2b233" });
    for (const [name, , , ...direction] of replay.events) {
      this.dot(...direction, 9);
      this.label(name, ...direction);
    }
    this.outline(poses.at(-1), "#000", 5);
    this.outline(poses.at(-1), "#fff", 3);
    poses.forEach((pose, index) => this.dot(pose.yaw, pose.pitch, index === step ? 6 : 3));
  }
}
