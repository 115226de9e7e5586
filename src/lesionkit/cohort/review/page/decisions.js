// What the user has accepted and rejected, by the id of each result, which changes when it does.

class Decisions {
  // All pages on disk may share one storage, and a copy of a folder holds the same page.
  #key = JSON.stringify(["lesionkit", new URL(".", location).href, run.folder, run.command]);
  #byResult = {};
  #isStored = true;
  #history = [];
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#load();
    addEventListener("storage", (event) => {
      if (event.key !== this.#key) return;
      this.#load();
      onChange();
    });
    addEventListener("beforeunload", (event) => this.isAtRisk && event.preventDefault());
  }

  /** True if closing the page would lose some. */
  isAtRisk = false;

  /** "accepted", "rejected" or undefined. */
  of(item) {
    return this.#byResult[item.id];
  }

  /** Takes pairs of a case and its decision, as one step to undo. */
  set(changes) {
    this.#history.push(changes.map(([item]) => [item, this.of(item)]));
    this.#apply(changes);
  }

  /** Returns the cases that it changed. */
  undo() {
    const changes = this.#history.pop() ?? [];
    if (changes.length) this.#apply(changes);
    return changes.map(([item]) => item);
  }

  #apply(changes) {
    this.#load(); // another tab may have added some
    for (const [item, decision] of changes) this.#byResult[item.id] = decision;
    this.#withStorage(() => localStorage.setItem(this.#key, JSON.stringify(this.#byResult)));
    this.isAtRisk = !this.#isStored;
    this.#onChange();
  }

  #load() {
    this.#withStorage(() => (this.#byResult = JSON.parse(localStorage.getItem(this.#key)) ?? {}));
  }

  #withStorage(action) {
    try {
      if (this.#isStored) action();
    } catch {
      this.#isStored = false;
      notice("This browser cannot keep your decisions. Export them before you close the page.");
    }
  }
}
