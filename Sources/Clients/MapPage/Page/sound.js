// The page's sound, and whether the browser allows it.

import { byId } from "./dom.js";

const SAMPLE_RATE = 16000;
// In seconds. A phone plays only a longer track on behind its lock screen.
const TRACK_LENGTH = 8;
// In hertz, and the seconds that each lasts.
const ALARM_PITCHES = [1320, 990];
const NOTE_LENGTH = 0.25;
// Too low and too faint to hear, but a browser counts it as playing, and does not put the page to sleep.
const STANDBY_PITCH = 10;
const STANDBY_LEVEL = 0.004;
// In milliseconds. How often a sound that was refused or interrupted is tried again.
const RETRY_PERIOD = 1000;

/**
 * A WAV file of 16-bit samples. It lies in memory, since it must play when the server is lost.
 * @param {(seconds: number) => number} wave From -1 to 1.
 */
function track(wave) {
  const samples = Int16Array.from({ length: SAMPLE_RATE * TRACK_LENGTH }, (_, at) => 32767 * wave(at / SAMPLE_RATE));
  const [format, bytes] = [[16, 0x10001, SAMPLE_RATE, 2 * SAMPLE_RATE, 0x100002], samples.byteLength];
  const parts = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", Uint32Array.from(format), "data"];
  return URL.createObjectURL(new Blob([...parts, Uint32Array.of(bytes), samples], { type: "audio/wav" }));
}

/** @type {Record<Sound, () => string>} */
const MAKERS = {
  // An overdriven sine carries further from a small speaker.
  alarm: () => track((time) =>
    Math.tanh(3 * Math.sin(2 * Math.PI * time * ALARM_PITCHES[Math.floor(time / NOTE_LENGTH) % ALARM_PITCHES.length])),
  ),
  standby: () => track((time) => STANDBY_LEVEL * Math.sin(2 * Math.PI * STANDBY_PITCH * time)),
};
/** @type {Partial<Record<Sound, string>>} */
const tracks = {};
// One element plays both, since Safari gives its permission to an element.
const player = /** @type {HTMLAudioElement} */ (byId("player"));

/** @type {Sound | undefined} */
let wanted;
/** @type {string | undefined} Why the page is silent although it should play. */
export let silence;

function play() {
  if (!wanted || !(player.paused || player.error)) return;
  if (player.error) player.load();
  player.play().then(
    () => (silence = undefined),
    ({ name, message }) => {
      // A new track ends the attempt on the last.
      if (name === "AbortError" || !wanted) return;
      silence = name === "NotAllowedError"
        ? "The browser will not let this page sound until you tap it."
        : `The browser cannot play this page's sound: ${message}`;
    },
  );
}

/**
 * `standby` is for as long as an alarm could come. It finds out beforehand whether the browser would allow that.
 * @param {Sound | undefined} sound
 */
export function setSound(sound) {
  if (sound === wanted) return;
  wanted = sound;
  player.pause();
  player.dataset.sound = sound ?? "";
  if (sound) player.src = tracks[sound] = tracks[sound] ?? MAKERS[sound]();
  else silence = undefined;
  play();
}

for (const gesture of ["click", "keydown"]) addEventListener(gesture, play, true);
setInterval(play, RETRY_PERIOD);
