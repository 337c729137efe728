// Recording three examples, naming them, and the list of what has been taught.

import { $, element } from "./drawing.js";

const EXAMPLES = 3;
const RECORDING_MS = 2500;
const HELP = "After each countdown, make the gesture once, with one hand or both, then rest.";
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Teaching {
  #link;
  #shared = false;
  #round = 0;

  constructor(link) {
    this.#link = link;
    $("record").onclick = () => this.#attempt(() => this.#record());
    $("naming").onsubmit = (event) => {
      event.preventDefault();
      this.#attempt(() => this.#teach($("name").value.trim()));
    };
    $("save").onclick = () => this.#attempt(() => link.request({ type: "export" }));
    link.on("file", ({ base64 }) => {
      const anchor = element("a");
      anchor.href = `data:application/octet-stream;base64,${base64}`;
      anchor.download = "taught.gestures";
      anchor.click();
    });
  }

  // A new source, or none, ends any countdown.
  setSource(live, shared = false) {
    this.#round++;
    this.#shared = shared;
    this.#progress(0);
    $("cue").hidden = true;
    $("record").disabled = !live;
    this.#say(live ? HELP : "Pick a source first.");
  }

  list({ taught, notes, file }) {
    const rows = taught.map(({ name, examples, pose, both, replaces }) => {
      const remove = element("button", "Remove");
      remove.onclick = () => {
        if (!confirm(`Remove "${name}" and its examples?`)) return;
        this.#attempt(() => this.#link.request({ type: "remove", name }));
      };
      const facts = [(both ? "two-handed " : "") + (pose ? "pose" : "movement"), `${examples} examples`];
      if (replaces.length) facts.push(`replaces ${replaces.join(" and ")}`);
      const about = element("small", facts.join(", "));
      return element("li", "", element("b", name), about, remove);
    });
    $("taught").replaceChildren(...rows);
    $("notes").replaceChildren(...notes.map((note) => element("li", note)));
    $("saving").hidden = !taught.length;
    $("saved").textContent = `Saved in ${file.split(/[\\/]/).pop()}`;
    $("saved").title = file;
  }

  async #record() {
    const round = ++this.#round;
    $("record").disabled = true;
    this.#progress(0);
    this.#say(HELP);
    try {
      await this.#link.request({ type: "discard" });
      for (let kept = 1; kept <= EXAMPLES; kept++) {
        for (const count of ["3", "2", "1"]) {
          if (round !== this.#round) return;
          this.#cue(count);
          await pause(600);
        }
        // A moment early, because people start on the beat rather than after it.
        await this.#link.request({ type: "record", shared: this.#shared });
        await pause(200);
        if (round !== this.#round) return;
        this.#cue(`Go: example ${kept} of ${EXAMPLES}`, "recording");
        await pause(RECORDING_MS);
        if (round !== this.#round) return;
        await this.#link.request({ type: "keep" });
        this.#progress(kept);
      }
      this.#say("Give it a name. An existing name gets these as more examples.");
      $("name").focus();
    } finally {
      if (round === this.#round) {
        $("cue").hidden = true;
        $("record").disabled = false;
      }
    }
  }

  async #teach(name) {
    await this.#link.request({ type: "teach", name });
    $("name").value = "";
    this.#progress(0);
    this.#say("Taught and saved. Try it now.");
  }

  async #attempt(action) {
    try {
      await action();
    } catch (error) {
      this.#say(`That did not work: ${error.message}.`, "bad");
    }
  }

  #progress(kept) {
    [...$("dots").children].forEach((dot, index) => dot.classList.toggle("kept", index < kept));
    $("naming").hidden = kept < EXAMPLES;
  }

  #cue(text, className = "") {
    Object.assign($("cue"), { textContent: text, className, hidden: false });
  }

  #say(text, className = "") {
    Object.assign($("teach-help"), { textContent: text, className });
  }
}
