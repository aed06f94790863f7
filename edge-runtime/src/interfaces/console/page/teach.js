// Saying what a picture shows, whether it is live or from the history, and what will follow from that.

import { call } from "./api.js";
import { callBad } from "./bad.js";
import { ask, checkbox, textField, warning } from "./dialog.js";
import { button, make, setText, toast } from "./dom.js";
import { known, on, present } from "./feed.js";
import { change } from "./undo.js";
import * as words from "./words.js";

const MAX_CHOICES = 40;
/** Below this, a part is more likely another thing than the class that it is called. */
const EVEN_SCORE = 0.5;

export function requireUnlocked() {
  if (present().lock) throw new Error("Teaching is locked. See the Station page.");
}

/** The doubts about teaching a part as the class `chosen`, or as a new one, and what will become of its like. */
function consequences({ score, other, warnings, known_as: knownAs, flaw }, chosen, passes) {
  const isTaken = knownAs !== null;
  const against = chosen && `It scores ${words.score(score)} against ${chosen.name}`;
  const doubts = [
    isTaken &&
      `It is already known as ${knownAs}. Taught as another class too, parts of both may be rejected as ambiguous.`,
    flaw && `${flaw.class} rejects it: ${flaw.explanation}. Teach it only if it is a good part.`,
    !isTaken &&
      other?.close &&
      other.name !== flaw?.class &&
      `It looks like ${other.name} (${words.score(other.score)}), so the two may be confused.`,
    chosen && score < EVEN_SCORE && `${against}, so it may be another part.`,
    ...warnings.map(words.sentence),
  ].filter(Boolean);
  const promise = `Parts like this one will pass${chosen ? ` as ${chosen.name}` : ""} from now on.`;
  const facts = [
    chosen && score >= EVEN_SCORE && `${against}.`,
    passes ? !isTaken && promise : "It will be named, and this program will still reject it.",
  ];
  return [doubts, facts.filter(Boolean)];
}

/**
 * `forecast(id)` asks the station about a class, or without an id about a new one, and `send` teaches the choice.
 * `nearest` is the name of the class to offer first, and `chosen` is a class to begin with. `keepAsBad(class)` keeps
 * the part as a bad one of the chosen class, or else of the nearest.
 */
export function askWhatItShows({
  title = "What is this part?",
  picture,
  nearest,
  chosen = null,
  forecast,
  send,
  keepAsBad = null,
}) {
  const { program } = present();
  const [nameLabel, name] = textField("Name of a new class", { placeholder: "Or name it later" });
  const [acceptLabel, accept] = checkbox(`Passes in the program ${program.name}`, true);
  const choices = make("div.pairs.choices");
  const existing = make("div.stack", make("p.hint", "Or it is"), choices);
  const outlook = make("div.forecast", { role: "status" });
  const wasAccepted = () => !chosen || !program.accepts || program.accepts.includes(chosen.id);
  const bad = make("div.stack");
  let submitter, close;
  /** The station's answer for the present choice, as a promise. */
  let foreseen;

  // Nothing can be taught before its consequences are on the screen.
  async function foretell() {
    const asked = foreseen;
    submitter.disabled = true;
    setText(submitter, chosen ? `Teach as ${chosen.name}` : "Teach as a new class");
    outlook.replaceChildren(make("p.hint", "Comparing…"));
    bad.replaceChildren();
    const answer = await asked.catch((error) => error);
    if (asked !== foreseen) return;
    if (answer instanceof Error) return outlook.replaceChildren(warning(answer.message));
    const [doubts, facts] = consequences(answer, chosen, accept.checked);
    const heatMap =
      answer.flaw && make("img.heat", { src: `data:image/jpeg;base64,${answer.flaw.jpeg}`, alt: "Where it differs" });
    outlook.replaceChildren(heatMap ?? "", ...doubts.map(warning), ...facts.map((fact) => make("p", fact)));
    const itsClass = keepAsBad && (chosen ?? answer.other);
    if (itsClass)
      bad.append(button(`This one is a bad ${itsClass.name}`, () => keepAsBad(itsClass).then(close), ".danger"));
    Object.assign(submitter, { disabled: false, className: doubts.length > 0 ? "danger" : "primary" });
  }

  function choose(choice) {
    chosen = choice;
    accept.checked = wasAccepted();
    for (const each of choices.children) each.ariaPressed = String(each.value === String(choice?.id));
    foreseen = forecast(choice?.id);
    foretell();
  }

  // What is typed narrows the choice too, which finds a class in a large library and shows up a near duplicate.
  function offer() {
    const matches = known.classes.filter((each) => each.name.toLowerCase().includes(name.value.trim().toLowerCase()));
    const rank = (each) => 2 * Number(each.id === chosen?.id) + Number(each.name === nearest);
    const choice = (each) => make("button", { type: "button", value: each.id, onclick: () => choose(each) }, each.name);
    matches.sort((a, b) => rank(b) - rank(a));
    choices.replaceChildren(...matches.slice(0, MAX_CHOICES).map(choice));
    existing.hidden = matches.length === 0;
  }

  name.onfocus = () => chosen && choose(null);
  name.oninput = offer;
  accept.onchange = foretell;
  const build = (...parts) => {
    [close, submitter] = parts;
    offer();
    choose(chosen);
    const head = make("div.beside", picture, make("div", nameLabel));
    return [head, existing, program.accepts && acceptLabel, outlook, bad];
  };
  const work = () => {
    const running = present().program;
    if (running.id !== program.id)
      throw new Error(`The program has changed to ${running.name}. Cancel, and begin again.`);
    if (!chosen) return send({ shows: "new-class", name: name.value.trim() || null, accept: accept.checked });
    const ifChanged = accept.checked === wasAccepted() ? undefined : accept.checked;
    return send({ shows: "class", class_id: chosen.id, accept: ifChanged });
  };
  return ask(title, build, { label: "Teach", work });
}

/** The same for a part in a frame that the station holds. `which` gives the frame and the track. */
export function askAboutPart(which, picture, nearest) {
  const send = async (shows) => {
    const [taught, undo] = await change("POST", "teach", { ...which, ...shows });
    toast(words.taught(taught), { isProblem: taught.warnings.length > 0, undo });
  };
  const forecast = (id) => call("POST", "teach/forecast", { ...which, class_id: id });
  return askWhatItShows({ picture, nearest, forecast, send, keepAsBad: ({ id }) => callBad(id, which) });
}

// The button has no screen, so its doubts are shown on whatever page is open. A page that teaches shows its own.
on("teaching", (told) => {
  const isOwn = document.querySelector("dialog[open], #toast:not([hidden]) button");
  if (told.warnings?.length > 0 && !isOwn) toast(words.taught(told), { isProblem: true });
});
