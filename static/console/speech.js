// Speech in and out, through the browser's own voices and recogniser.
import { fill, h } from "../kit/dom.js";
import { icon } from "./icons.js";
import { session } from "./server.js";

const Recognition = window.SpeechRecognition ?? window.webkitSpeechRecognition;
const voice = window.speechSynthesis;

export const soundButton = h("button.round", {
  type: "button",
  "aria-label": "Speak answers and calls aloud",
  title: "Speak answers and calls aloud",
  hidden: !voice,
  onclick: () => setSound(!isOn()),
});
setSound(isOn());

/** Say a line after those already queued, in a voice on this device if there is one. */
export function speak(text, lang = "en") {
  if (!isOn()) return;
  const line = Object.assign(new SpeechSynthesisUtterance(text), { lang });
  const fits = voice.getVoices().filter((each) => each.localService && each.lang.startsWith(lang));
  line.voice = fits.find((each) => each.default) ?? fits[0] ?? null;
  voice.speak(line);
}

export const hush = () => voice?.cancel();

/** A button that listens for one sentence, or nothing where the browser cannot listen. */
export function microphone({ hearing, heard, failed }) {
  if (!Recognition) return null;
  let listening;
  const title = "Speak. Your browser may send the sound to its maker's speech service.";
  const button = h("button.round", { type: "button", "aria-label": "Speak", title });
  const show = () => (button.ariaPressed = String(Boolean(listening)));
  button.addEventListener("click", () => {
    if (listening) return listening.stop();
    hush(); // or it would hear the console's own voice
    listening = Object.assign(new Recognition(), { lang: session.language, interimResults: true });
    listening.onresult = ({ results }) => {
      const text = [...results].map((result) => result[0].transcript).join("");
      hearing(text);
      if (!results[results.length - 1].isFinal) return;
      if (!localStorage.sound) setSound(true); // someone who speaks expects a spoken answer
      heard(text);
    };
    listening.onerror = ({ error }) => failed(new Error(`${CAUSES[error] ?? error} You can type.`));
    listening.onend = () => {
      listening = undefined;
      show();
    };
    listening.start();
    show();
  });
  show();
  return fill(button, icon("microphone"));
}

const CAUSES = {
  "not-allowed": "The browser was not allowed to use the microphone.",
  "audio-capture": "No microphone was found.",
  network: "The browser's speech service could not be reached.",
  "no-speech": "I heard nothing.",
};

function isOn() {
  return Boolean(voice) && localStorage.sound === "on";
}

function setSound(on) {
  if (on !== isOn()) localStorage.sound = on ? "on" : "off";
  if (!on) voice?.cancel();
  soundButton.ariaPressed = String(on);
  fill(soundButton, icon(on ? "sound" : "silent"));
}
