// Building the page. Text only ever becomes text nodes, so no name can turn into markup.

/** @type {(selector: string, within?: ParentNode) => any} */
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

/** Longer than a gloved hand takes between the taps of a double tap. */
export const SETTLE_MS = 600;
let settleTimer;

/** Takes no taps for a moment. Whatever has just come under the finger is not what it was aimed at. */
export function settle() {
  document.documentElement.classList.add("settling");
  clearTimeout(settleTimer);
  settleTimer = setTimeout(() => document.documentElement.classList.remove("settling"), SETTLE_MS);
}

const topDialog = () => [...document.querySelectorAll("dialog[open]")].pop();
const toastElement = $("#toast");
let toastTimer;

/** Nothing outside an open dialog can be tapped, so the toast goes into it. */
export const placeToast = () => (topDialog() ?? document.body).append(toastElement);

export const hideToast = () => (toastElement.hidden = true);

/** `undo` takes back what the text tells of. */
export function toast(text, { isProblem = false, undo = null } = {}) {
  const takeBack = () => undo().then(() => toast("Undone."));
  toastElement.replaceChildren(make("span", text), undo ? button("Undo", takeBack) : "");
  Object.assign(toastElement, { hidden: false, className: isProblem ? "problem" : "" });
  placeToast();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, isProblem || undo ? 10_000 : 4000);
}

function showError(error) {
  const dialog = topDialog();
  if (dialog) {
    Object.assign($(".error", dialog), { textContent: error.message }).scrollIntoView({ block: "nearest" });
  } else if (error.status !== 401) {
    toast(error.message, { isProblem: true });
  }
}

function setBusy(dialog, isBusy) {
  if (!dialog) return;
  $("form", dialog).inert = isBusy;
  Object.assign(dialog, { ariaBusy: String(isBusy), closedBy: isBusy ? "none" : "closerequest" });
  if (isBusy) $(".error", dialog).textContent = "";
}

/**
 * A handler that shows what goes wrong. A second tap does nothing while it works, nor just after unless it `repeats`.
 * The dialog that it is in takes no other answer meanwhile.
 */
export function acting(work, { repeats = false } = {}) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    const isTap = !repeats && ["click", "submit", "reset"].includes(event?.type);
    const dialog = event?.target.closest("dialog");
    isBusy = true;
    setBusy(dialog, true);
    if (isTap) settle();
    try {
      await work(event);
    } catch (error) {
      showError(error);
    } finally {
      isBusy = false;
      setBusy(dialog, false);
      if (isTap) settle();
    }
  };
}

export const button = (label, work, kind = "") =>
  make(`button${kind}`, { type: "button", onclick: acting(work) }, label);

/** Replaces a list's items unless `facts` are as they were. One that is in sight may move under a finger. */
export function fill(list, facts, items) {
  const json = JSON.stringify(facts);
  if (list.shownFacts === json) return;
  if (list.shownFacts && list.offsetParent) settle();
  list.shownFacts = json;
  list.replaceChildren(...items());
}

/** A row of buttons of which one is pressed, at first the first. `labels` are by the values that `chosen` hears. */
export function choices(labels, chosen) {
  const choose = (value) => {
    for (const each of buttons) each.ariaPressed = String(each.value === value);
    chosen(value);
  };
  const buttons = Object.entries(labels).map(([value, label]) =>
    make("button", { type: "button", value, onclick: () => choose(value) }, label),
  );
  choose(buttons[0].value);
  return make("div.row.fields", buttons);
}
