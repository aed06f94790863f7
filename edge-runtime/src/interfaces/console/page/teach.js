// Saying what a picture shows, whether it is live or from the history.

import { get } from "./api.js";
import { ask, checkbox, textField } from "./dialog.js";
import { button, make, toast } from "./dom.js";
import { known, on } from "./feed.js";
import * as words from "./words.js";

const MAX_CHOICES = 40;

/** `send` teaches the choice. Resolves with what was taught, or with undefined. */
export async function askWhatItShows(picture, nearest, send) {
  const { program } = known.status ?? (await get("status"));
  const [nameLabel, name] = textField("Name of a new class", { placeholder: "Or name it later" });
  const [acceptLabel, accept] = checkbox(`Passes in the program ${program.name}`, true);
  const choices = make("div.pairs.choices");
  const build = (close) => {
    const choice = ({ id, name }) =>
      button(name, async () => close(await teach(send, { shows: "class", class_id: id })));
    // What is typed narrows the choice too, which finds a class in a large library and shows up a near duplicate.
    name.oninput = () => {
      const matches = known.classes.filter((each) => each.name.toLowerCase().includes(name.value.trim().toLowerCase()));
      matches.sort((first, second) => (second.name === nearest) - (first.name === nearest));
      choices.replaceChildren(...matches.slice(0, MAX_CHOICES).map(choice));
      existing.hidden = matches.length === 0;
    };
    const existing = make("div.stack", make("p.hint", "Or add it as a view of"), choices);
    name.oninput();
    return [
      make("div.beside", picture, make("div", nameLabel)),
      program.accepts ? acceptLabel : allPass(),
      make("button.primary", "Teach as a new class"),
      existing,
    ];
  };
  const work = () => teach(send, { shows: "new-class", name: name.value.trim() || null, accept: accept.checked });
  return ask("What is this part?", build, { work });
}

const allPass = () => make("p.hint", "Parts like this one will pass from now on.");

export async function teach(send, shows) {
  const taught = await send(shows);
  toast(words.taught(taught), taught.warnings.length > 0);
  return taught;
}

// The button has no screen, so its doubts are shown on whatever page is open.
on("teaching", (told) => told.warnings?.length > 0 && toast(words.taught(told), true));
