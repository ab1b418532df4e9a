"use strict";

/** Below this zoom, names cannot be read. */
const READABLE = 0.5;
const FIT_ZOOM = 1.15;
const MARGIN = 24;
const MAX_ZOOM = 4;

/** Pan and zoom, by moving the picture's view box. */
class Camera {
  constructor(stage, svg) {
    Object.assign(this, { stage, svg });
    const { x, y, width, height } = svg.viewBox.baseVal;
    this.whole = { x, y, width, height };
    const widthZoom = Math.min(FIT_ZOOM, Math.max(READABLE, stage.clientWidth / width));
    stage.style.height = `${height * widthZoom + 48}px`;
    this.fit(this.whole);
    new ResizeObserver(() => this.look(this.x, this.y, this.zoom)).observe(stage);
  }

  /** Puts a point of the picture in the middle of the stage. */
  look(x, y, zoom) {
    Object.assign(this, { x, y, zoom });
    const [width, height] = [this.stage.clientWidth / zoom, this.stage.clientHeight / zoom];
    this.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    this.stage.classList.toggle("far", zoom < 0.7 * READABLE);
  }

  zoomToHold({ width, height }) {
    return Math.min(FIT_ZOOM, this.stage.clientWidth / width, this.stage.clientHeight / height);
  }

  fit(box) {
    this.look(box.x + box.width / 2, box.y + box.height / 2, this.zoomToHold(box));
  }

  pan(across, down) {
    this.look(this.x - across / this.zoom, this.y - down / this.zoom, this.zoom);
  }

  /** Zooms so that the point under the pointer, or else the middle, stays where it is. */
  scale(factor, pointer) {
    const zoom = Math.min(MAX_ZOOM, Math.max(this.zoomToHold(this.whole) / 2, this.zoom * factor));
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    const across = pointer ? pointer.clientX - left - width / 2 : 0;
    const down = pointer ? pointer.clientY - top - height / 2 : 0;
    const shift = 1 / this.zoom - 1 / zoom;
    this.look(this.x + across * shift, this.y + down * shift, zoom);
  }
}

/** The box around some elements, with a margin. */
function boxAround(nodes) {
  const boxes = nodes.map((node) => node.getBBox());
  const x = Math.min(...boxes.map((box) => box.x)) - MARGIN;
  const y = Math.min(...boxes.map((box) => box.y)) - MARGIN;
  const right = Math.max(...boxes.map((box) => box.x + box.width)) + MARGIN;
  const bottom = Math.max(...boxes.map((box) => box.y + box.height)) + MARGIN;
  return { x, y, width: right - x, height: bottom - y };
}

/** The controls of one picture. */
class Viewer {
  constructor(figure) {
    this.part = (name) => figure.querySelector(`.${name}`);
    this.stage = this.part("stage");
    const svg = this.part("model");
    this.nodes = [...svg.querySelectorAll(".node")];
    // Busiest first. Every prefix is connected to the start.
    this.arrows = [...svg.querySelectorAll(".arrow")].reverse();
    this.tips = new Map();
    for (const title of svg.querySelectorAll("title")) {
      this.tips.set(title.parentNode, title.textContent);
      title.remove();
    }
    Object.assign(this.part("detail"), { max: this.arrows.length, value: svg.dataset.common });
    this.filter();
    this.camera = new Camera(this.stage, svg);
    if (this.camera.zoom < 1.5 * READABLE) this.camera.fit(this.shownBox());
    if (this.camera.zoom < READABLE) this.lookAtStart();
    this.listenToTools();
    this.listenToPointer();
  }

  shownBox() {
    return boxAround([...this.stage.querySelectorAll(":is(.node, .arrow):not(.off)")]);
  }

  /** Shows the start at a readable size, with as little empty space as can be. */
  lookAtStart() {
    const [start, shown, zoom] = [this.nodes[0].getBBox(), this.shownBox(), 1.3 * READABLE];
    const towardsStart = (side, size, room) => {
      const slack = Math.max(0, shown[size] - room / zoom) / 2;
      const middle = shown[side] + shown[size] / 2;
      return Math.min(middle + slack, Math.max(middle - slack, start[side]));
    };
    const { clientWidth, clientHeight } = this.stage;
    this.camera.look(towardsStart("x", "width", clientWidth), towardsStart("y", "height", clientHeight), zoom);
  }

  ends(arrow) {
    return [this.nodes[arrow.dataset.from], this.nodes[arrow.dataset.to]];
  }

  /** Hides the arrows past the slider, and fades the states that only those lead to. */
  filter() {
    const count = Number(this.part("detail").value);
    const reached = new Set(this.arrows.slice(0, count).flatMap((arrow) => this.ends(arrow)));
    this.arrows.forEach((arrow, rank) => {
      arrow.classList.toggle("off", rank >= count);
      if (rank < count) this.widen(arrow);
    });
    for (const node of this.nodes) node.classList.toggle("off", !reached.has(node));
    const all = this.arrows.length;
    this.part("shown").value = count < all ? `the busiest ${count} of ${all}` : `all ${all}`;
  }

  /** Makes a thin arrow easy to point at. */
  widen(arrow) {
    if (arrow.querySelector(".reach")) return;
    const reach = arrow.querySelector("path").cloneNode();
    reach.classList.add("reach");
    arrow.prepend(reach);
  }

  search() {
    const query = this.part("search").value.trim().toLowerCase();
    const matches = (node) => {
      const [name, details] = this.tips.get(node).toLowerCase().split("\n");
      return name.includes(query) || details.split(",")[0] === query;
    };
    this.matches = query ? this.nodes.slice(1).filter(matches) : [];
    this.nextMatch = 0;
    this.focus(null);
    this.mark("match", this.matches);
    this.stage.classList.toggle("searching", query !== "");
    const count = this.matches.length;
    const found = count === 1 ? "1 state" : `${count} states`;
    this.part("found").value = query && (count > 1 ? `${found}; Enter visits each` : found);
    if (count > 0) this.reveal(this.matches);
  }

  visitNextMatch() {
    if (!this.matches?.length) return;
    const node = this.matches[this.nextMatch++ % this.matches.length];
    this.focus(node);
    this.camera.fit(boxAround([node]));
  }

  /** Moves the camera only if some of the nodes are out of sight. */
  reveal(nodes) {
    const [box, view] = [boxAround(nodes), this.camera.svg.viewBox.baseVal];
    const inside = (start, size) =>
      box[start] + MARGIN >= view[start] && box[start] + box[size] - MARGIN <= view[start] + view[size];
    if (!inside("x", "width") || !inside("y", "height")) this.camera.fit(box);
  }

  /** Picks out a state with all its arrows, hidden or not, and their other ends. */
  focus(node) {
    const arrows = node ? this.arrows.filter((arrow) => this.ends(arrow).includes(node)) : [];
    arrows.forEach((arrow) => this.widen(arrow));
    this.mark("chosen", node ? [node] : []);
    this.mark("near", [...arrows, ...arrows.flatMap((arrow) => this.ends(arrow))]);
    this.stage.classList.toggle("focused", node !== null);
    if (node) this.reveal([...this.stage.querySelectorAll(".node.near")]);
  }

  mark(name, elements) {
    for (const old of this.stage.querySelectorAll(`.${name}`)) old.classList.remove(name);
    for (const element of elements) element.classList.add(name);
  }

  showTip(event) {
    const tip = this.part("tip");
    const text = this.tips.get(event.target.closest(".node, .arrow"));
    tip.hidden = text === undefined;
    if (tip.hidden) return;
    tip.textContent = text;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
  }

  listenToTools() {
    this.part("detail").oninput = () => this.filter();
    this.part("search").oninput = () => this.search();
    this.part("search").onkeydown = (event) => {
      if (event.key === "Enter") this.visitNextMatch();
    };
    this.part("in").onclick = () => this.camera.scale(1.5);
    this.part("out").onclick = () => this.camera.scale(1 / 1.5);
    this.part("fit").onclick = () => this.camera.fit(this.shownBox());
  }

  listenToPointer() {
    const { stage, camera } = this;
    const pressed = new Map();
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    let dragged = 0;
    stage.onpointerdown = (event) => {
      if (event.button === 0) pressed.set(event.pointerId, event);
      dragged = 0;
    };
    addEventListener("pointermove", (event) => {
      const before = pressed.get(event.pointerId);
      if (!before) return;
      pressed.set(event.pointerId, event);
      dragged += distance(event, before);
      const other = [...pressed.values()].find((finger) => finger !== event);
      if (other) camera.scale(distance(event, other) / (distance(before, other) || 1), other);
      else camera.pan(event.clientX - before.clientX, event.clientY - before.clientY);
    });
    for (const release of ["pointerup", "pointercancel"]) {
      addEventListener(release, (event) => pressed.delete(event.pointerId));
    }
    stage.onpointermove = (event) => this.showTip(event);
    stage.onpointerleave = () => (this.part("tip").hidden = true);
    stage.onclick = (event) => {
      if (dragged < 5) this.focus(event.target.closest(".node"));
    };
    // A plain wheel scrolls the page. Touchpads report a pinch as a wheel with Ctrl.
    stage.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      camera.scale(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event);
    };
  }
}

for (const figure of document.querySelectorAll(".viewer")) new Viewer(figure);
