// Dragging the rows of a list, with a mouse, a pen or a finger.
// The document is not reordered until the drop: rows only slide aside.

const HOLD_MS = 280; // a finger that rests this long on a row lifts it
const SLOP_PX = 6; // movement that still counts as resting, or as a click
const EDGE_PX = 56; // the page scrolls while the pointer is this near its top or bottom
const SCROLL_PX_PER_MS = 0.8;

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

class Drag {
  constructor(list, row, pageY, onPreview) {
    this.rows = [...list.children];
    for (const each of this.rows) each.getAnimations().forEach((animation) => animation.finish());
    this.boxes = this.rows.map((each) => each.getBoundingClientRect());
    this.from = this.to = this.rows.indexOf(row);
    this.room = this.boxes[this.from].height + (this.boxes[1].top - this.boxes[0].bottom);
    Object.assign(this, { list, row, pageY, onPreview });
    list.classList.add("dragging");
    row.classList.add("lifted");
  }

  follow(pageY) {
    const { boxes, from } = this;
    const own = boxes[from];
    const shift = clamp(pageY - this.pageY, boxes[0].top - own.top - 8, boxes.at(-1).bottom - own.bottom + 8);
    const middle = (box) => (box.top + box.bottom) / 2;
    // A row gives way once the dragged row's leading edge has passed its middle.
    const passed = (box, index) =>
      index < from ? own.top + shift < middle(box) : index > from && own.bottom + shift > middle(box);
    const to = from + Math.sign(shift) * boxes.filter(passed).length;
    this.rows.forEach((row, index) => {
      const aside = passed(boxes[index], index) ? Math.sign(from - index) * this.room : 0;
      row.style.transform = `translateY(${index === from ? shift : aside}px)`;
    });
    if (to !== this.to) this.onPreview(this.row, (this.to = to));
  }

  release() {
    this.list.classList.remove("dragging");
    this.row.classList.remove("lifted");
  }
}

// How fast to scroll, from -1 to 1. A drag that starts by an edge must first move towards it.
function edgePull(y, startY) {
  if (y < EDGE_PX && y < startY - SLOP_PX) return Math.max(-1, y / EDGE_PX - 1);
  const below = innerHeight - y;
  return below < EDGE_PX && y > startY + SLOP_PX ? Math.min(1, 1 - below / EDGE_PX) : 0;
}

// `onPreview(row, index)` runs as the row passes others; `onDrop(row, index)` must place it.
export function enableDragging(list, { onPreview, onDrop }) {
  let press = null;
  let drag = null;

  function lift() {
    drag = new Drag(list, press.row, press.startY + press.startScroll, onPreview);
    list.setPointerCapture(press.id);
    const mine = drag;
    let before = performance.now();
    requestAnimationFrame(function frame(time) {
      if (drag !== mine) return;
      const pull = edgePull(press.y, press.startY);
      if (pull) scrollBy(0, pull * SCROLL_PX_PER_MS * clamp(time - before, 0, 50));
      before = time;
      drag.follow(press.y + scrollY);
      requestAnimationFrame(frame);
    });
  }

  function end(keep) {
    clearTimeout(press?.timer);
    if (drag) {
      drag.follow(press.y + scrollY);
      drag.release();
      onDrop(drag.row, keep ? drag.to : drag.from);
    }
    press = drag = null;
  }

  list.addEventListener("pointerdown", (event) => {
    const row = event.target.closest("li");
    if (!row || !event.isPrimary || event.button !== 0 || event.target.closest("button")) return;
    end(false);
    const y = event.clientY;
    press = { row, id: event.pointerId, y, startY: y, startScroll: scrollY };
    if (event.pointerType !== "mouse" && !event.target.closest(".handle")) {
      press.timer = setTimeout(lift, HOLD_MS);
    }
  });
  addEventListener("pointermove", (event) => {
    if (event.pointerId !== press?.id) return;
    press.y = event.clientY;
    if (drag || Math.abs(press.y - press.startY) < SLOP_PX) return;
    if (press.timer) end(false); // the finger means to scroll
    else lift();
  });
  addEventListener("pointerup", (event) => event.pointerId === press?.id && end(true));
  addEventListener("pointercancel", (event) => event.pointerId === press?.id && end(false));
  addEventListener("keydown", (event) => event.key === "Escape" && end(false));
  // A held row is not covered by `touch-action`, so scrolling and the menu are stopped here.
  list.addEventListener("touchmove", (event) => drag && event.cancelable && event.preventDefault(), {
    passive: false,
  });
  list.addEventListener("contextmenu", (event) => drag && event.preventDefault());

  return () => drag !== null;
}
