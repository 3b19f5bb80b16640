// Zooming and panning, by mouse, fingers and keys.

const MARGIN = 16; // around a page that fits, in CSS pixels
const STEP = 1.5;
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Stage {
  #picture = [1, 1];
  #zoom = 1; // 1 fits the page
  #offset = [0, 0]; // of the page's centre from the stage's
  #pointers = new Map();

  constructor(element) {
    this.element = element;
    new ResizeObserver(() => this.#place()).observe(element);
    element.onpointerdown = (event) => {
      if (event.target.matches("input") || event.button) return;
      if (event.pointerType === "mouse") getSelection().removeAllRanges();
      element.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, this.#point(event));
    };
    element.onpointermove = (event) => this.#drag(event);
    element.onpointerup = element.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    element.onkeydown = (event) => this.#press(event);
    element.onwheel = (event) => {
      // While the whole picture is seen, the wheel scrolls the window if that has somewhere to go.
      if (!this.zoomed && !event.ctrlKey && (event.deltaY > 0 || scrollY > 0)) return;
      event.preventDefault();
      // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
      this.zoom(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -150, 150) / 400), this.#point(event));
    };
  }

  get zoomed() {
    return this.#zoom > 1;
  }

  show(width, height) {
    this.#picture = [width, height];
    this.#place();
  }

  fit() {
    this.#zoom = 1;
    this.#place();
  }

  zoomIn = () => this.zoom(STEP);
  zoomOut = () => this.zoom(1 / STEP);

  // What lies under `fixed` stays there.
  zoom(factor, fixed = [0, 0]) {
    const zoom = clamp(this.#zoom * factor, 1, Math.max(4, 6 / this.#fitted()));
    this.#offset = this.#offset.map((offset, axis) => fixed[axis] + ((offset - fixed[axis]) * zoom) / this.#zoom);
    this.#zoom = zoom;
    this.#place();
  }

  #pan(by) {
    this.#offset = this.#offset.map((offset, axis) => offset + by[axis]);
    this.#place();
  }

  #drag(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#point(event);
    const other = [...this.#pointers.values()].find((point) => point !== from);
    this.#pointers.set(event.pointerId, to);
    this.#pan(to.map((end, axis) => (end - from[axis]) / this.#pointers.size));
    if (other) {
      const apart = (point) => Math.hypot(point[0] - other[0], point[1] - other[1]) || 1;
      this.zoom(
        apart(to) / apart(from),
        to.map((end, axis) => (end + other[axis]) / 2),
      );
    }
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS && this.zoomed && event.target === this.element) this.#pan(ARROWS[event.key]);
    else if (event.key === "+" || event.key === "=") this.zoomIn();
    else if (event.key === "-") this.zoomOut();
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }

  #point({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [clientX - left - width / 2, clientY - top - height / 2];
  }

  #room() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  #fitted() {
    return Math.min(...this.#room().map((room, axis) => Math.max(room - 2 * MARGIN, 1) / this.#picture[axis]));
  }

  #place() {
    const room = this.#room();
    const size = this.#picture.map((length) => length * this.#fitted() * this.#zoom);
    this.#offset = this.#offset.map((offset, axis) => {
      // The page always covers the place where it fits. Zooming in on any point of it keeps to that.
      const slack = (size[axis] - size[axis] / this.#zoom) / 2;
      return clamp(offset, -slack, slack);
    });
    this.element.classList.toggle("zoomed", this.zoomed);
    const [x, y] = this.#offset.map((offset, axis) => (room[axis] - size[axis]) / 2 + offset);
    for (const [name, value] of Object.entries({ x, y, width: size[0], height: size[1] })) {
      this.element.style.setProperty(`--${name}`, `${value}px`);
    }
  }
}
