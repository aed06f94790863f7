// Questions that need an answer before anything else.

import { acting, button, make, placeToast, settle } from "./dom.js";

/**
 * Shows what `build(close, submitter)` gives, and resolves with what `close` is given, or with undefined when it is
 * dismissed. An `action` is done by the main button, `submitter`. If it fails, the dialog stays and says why.
 */
export function ask(title, build, action, dismissal = "Cancel") {
  return new Promise((resolve) => {
    const close = (answer) => {
      resolve(answer);
      dialog.close();
    };
    const submitter = action && make(action.isDanger ? "button.danger" : "button.primary", action.label);
    const dismisser = button(dismissal, () => close());
    const form = make(
      "form.stack",
      { onsubmit: acting(async () => action && close((await action.work()) ?? true)) },
      make("h2", { tabIndex: -1 }, title),
      build(close, submitter),
      make("p.error", { role: "alert" }),
      make("div.row", dismisser, submitter),
    );
    const onclose = () => {
      placeToast();
      settle();
      resolve(dialog.remove());
    };
    const oncancel = (event) => void (form.inert && event.preventDefault());
    const dialog = make("dialog", { ariaLabel: title, onclose, oncancel }, form);
    document.body.append(dialog);
    dialog.showModal();
    settle();
  });
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export const confirm = (title, consequence, label, work, dismissal) =>
  ask(title, () => make("div.stack", consequence), { label, work, isDanger: true }, dismissal);

export const warning = (text) => make("p.warn", `⚠ ${text}`);

export function textField(label, properties) {
  const input = make("input", { maxLength: 255, autocomplete: "off", autocapitalize: "off", ...properties });
  return [make("label", label, input), input];
}

export function checkbox(label, checked) {
  const input = make("input", { type: "checkbox", checked });
  return [make("label.check", input, make("span", label)), input];
}
