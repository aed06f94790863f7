// Questions that need an answer before anything else.

import { acting, button, make } from "./dom.js";

/**
 * Shows what `build(close)` gives, and resolves with what `close` is given, or with undefined when it is dismissed.
 * An `action` is done on submitting, by a main button if it has a label. If it fails, the dialog stays and says why.
 */
export function ask(title, build, action, dismissal = "Cancel") {
  return new Promise((resolve) => {
    const close = (answer) => {
      resolve(answer);
      dialog.close();
    };
    const form = make(
      "form.stack",
      { onsubmit: acting(async () => action && close((await action.work()) ?? true)) },
      make("h2", { tabIndex: -1 }, title),
      build(close),
      make("p.error", { role: "alert" }),
      make(
        "div.row",
        button(dismissal, () => close()),
        action?.label && make(action.isDanger ? "button.danger" : "button.primary", action.label),
      ),
    );
    const dialog = make("dialog", { ariaLabel: title, onclose: () => resolve(dialog.remove()) }, form);
    document.body.append(dialog);
    dialog.showModal();
  });
}

export const confirm = (title, consequence, label, work) =>
  ask(title, () => make("p", consequence), { label, work, isDanger: true });

export function textField(label, properties) {
  const input = make("input", { maxLength: 255, autocomplete: "off", autocapitalize: "off", ...properties });
  return [make("label", label, input), input];
}

export function checkbox(label, checked) {
  const input = make("input", { type: "checkbox", checked });
  return [make("label.check", input, label), input];
}
