// Building the page. Text only ever becomes text nodes, so no name can turn into markup.

export const $ = (selector, within = document) => within.querySelector(selector);

/** `make("p.hint", {title}, child, ...)`. The properties may be left out, and a false child is skipped. */
export function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

/** Leaves equal text alone, so that a screen reader does not repeat it. */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}

/** Lays an element over a frame, at a box in the frame's pixels. */
export function place(element, [x, y, width, height], frame) {
  const across = (length) => `${(100 * length) / frame.width}%`;
  const down = (length) => `${(100 * length) / frame.height}%`;
  Object.assign(element.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
  return element;
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

let toastTimer;

export function toast(text, isProblem = false) {
  const element = Object.assign($("#toast"), {
    textContent: text,
    hidden: false,
    className: isProblem ? "problem" : "",
  });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), isProblem ? 9000 : 4000);
}

/** A handler that ignores a second tap while it works, and shows what goes wrong. */
export function acting(work) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await work(event);
    } catch (error) {
      const inDialog = [...document.querySelectorAll("dialog[open] .error")].pop();
      if (inDialog) {
        inDialog.textContent = error.message;
        inDialog.scrollIntoView({ block: "nearest" });
      } else if (error.status !== 401) {
        toast(error.message, true);
      }
    } finally {
      isBusy = false;
    }
  };
}

export const button = (label, work, kind = "") =>
  make(`button${kind}`, { type: "button", onclick: acting(work) }, label);
