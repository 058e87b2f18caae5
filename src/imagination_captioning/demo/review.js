// The Review tab. Gradio provides `element` and `server`, whose methods are in review_tab.py.
const root = element.querySelector(".ic-review");
const part = (name, within = root) => within.querySelector(`[data-part=${name}]`);
const isLocal = "local" in root.dataset;
const state = { token: sessionStorage.getItem("review"), number: null, pages: 1, isCaptioning: false, loads: 0 };
const ask = (method, message = {}) => replyOf(server[method]({ token: state.token, ...message }));
const cardOf = (node) => node.closest(".ic-entry");
const cards = () => [...root.querySelectorAll(".ic-entry")];

/** Run `work`, and show what goes wrong in the card or the page until the next try. */
async function guarded(within, work) {
  const problem = within.querySelector(":scope > .ic-error, :scope > * > .ic-error");
  problem.hidden = true;
  try {
    await work();
  } catch (error) {
    Object.assign(problem, { textContent: error.message, hidden: false });
  }
}

// Pages and captions

function showProgress({ total, captioned, failed, reviewed }) {
  Object.assign(part("bar"), { max: total, value: captioned + failed });
  const counts = [`${captioned} of ${total} captioned`, failed && `${failed} unreadable`, `${reviewed} reviewed`];
  part("progress").textContent = counts.filter(Boolean).join(", ");
  part("stop").hidden = state.isDone = captioned + failed === total;
}

async function showPage(number) {
  const load = ++state.loads;
  await saved;
  const page = await ask("cards", { number, leastSureFirst: part("order").checked });
  if (load !== state.loads) return;
  Object.assign(state, { number: page.number, pages: page.pages });
  part("cards").innerHTML = page.cards;
  part("page").textContent = `Page ${page.number + 1} of ${page.pages}`;
  part("pager").hidden = page.pages === 1;
  part("start").hidden = true;
  part("work").hidden = false;
  showProgress(page);
  focusCard(cards().find((card) => !card.classList.contains("ic-reviewed")) ?? cards()[0]);
  showThumbnails(load);
}

async function showThumbnails(load) {
  for (const image of root.querySelectorAll(".ic-entry img")) {
    if (load !== state.loads) return;
    const index = Number(cardOf(image).dataset.index);
    await ask("thumbnail", { index }).then(({ url }) => (image.src = url), () => (image.hidden = true));
  }
}

async function keepCaptioning() {
  const run = (state.run = Symbol());
  const token = state.token;
  part("stop").textContent = "Stop";
  state.isCaptioning = true;
  try {
    while (state.run === run && !state.isDone) {
      const waiting = cards().filter((card) => "waiting" in card.dataset).map((card) => Number(card.dataset.index));
      const reply = await ask("caption_next", { waiting });
      if (token !== state.token) return;
      for (const card of cards()) {
        if ("waiting" in card.dataset && reply.cards[card.dataset.index]) fill(card, reply.cards[card.dataset.index]);
      }
      showProgress(reply);
    }
  } finally {
    if (state.run === run) stopCaptioning();
  }
}

function stopCaptioning() {
  Object.assign(state, { run: null, isCaptioning: false });
  part("stop").textContent = "Go on";
}

/** Keep the card's element, which may have the focus, and its picture. */
function fill(card, html) {
  const fresh = Object.assign(document.createElement("div"), { innerHTML: html }).firstElementChild;
  part("body", card).replaceWith(part("body", fresh));
  delete card.dataset.waiting;
}

function focusCard(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

async function move(card, step) {
  const next = cards()[cards().indexOf(card) + step];
  if (next) return focusCard(next);
  const number = state.number + step;
  if (number >= 0 && number < state.pages) await guarded(root, () => showPage(number));
}

// Choices

let saved = Promise.resolve(); // one at a time, so that the last edit is the one that stays

function save(card) {
  const [literal, line] = ["literal", "line"].map((name) => part(name, card).value);
  const message = { token: state.token, index: Number(card.dataset.index), literal, line };
  markChoice(card);
  saved = saved.then(() =>
    guarded(card, async () => {
      showProgress(await ask("choose", message));
      card.classList.add("ic-reviewed");
    }),
  );
}

function markChoice(card) {
  for (const button of card.querySelectorAll("[data-line]")) {
    button.ariaPressed = String(button.dataset.line === part("line", card).value.trim());
  }
}

function pick(card, button) {
  part("line", card).value = button.dataset.line;
  save(card);
}

async function offerOthers(card) {
  if (card.ariaBusy === "true") return;
  card.ariaBusy = "true";
  await guarded(card, async () => {
    const [subject, topic] = ["subject", "topic"].map((name) => part(name, card)?.value ?? "");
    const reply = await ask("others", { index: Number(card.dataset.index), subject, topic });
    const hadFocus = part("offers", card).contains(document.activeElement);
    part("offers", card).innerHTML = reply.offers;
    markChoice(card);
    if (hadFocus) focusCard(card);
  });
  card.ariaBusy = "false";
}

// Starting and exporting

async function open() {
  await showPage(null);
  await keepCaptioning();
}

async function start(files) {
  const { pictures, megabytes } = part("start").dataset;
  if (files.length > pictures) throw new Error(`That is ${files.length} files, and this page takes ${pictures}.`);
  const uploads = [];
  try {
    for (const file of files) {
      part("uploading").textContent = `Uploading ${uploads.length + 1} of ${files.length}…`;
      uploads.push(await uploaded(file, megabytes));
    }
    state.token = (await ask("start", { uploads })).token;
  } finally {
    part("uploading").textContent = "";
  }
  sessionStorage.setItem("review", state.token);
  await open();
}

function forget() {
  stopCaptioning();
  sessionStorage.removeItem("review");
  state.token = null;
  part("cards").innerHTML = part("exported").innerHTML = "";
  part("work").hidden = true;
  part("start").hidden = false;
}

async function exportChoices() {
  await saved;
  part("exported").innerHTML = "";
  const options = { onlyReviewed: part("only").checked, overwrite: Boolean(part("overwrite")?.checked) };
  const { said, name, data } = await ask("export", { format: part("format").value, ...options });
  part("exported").innerHTML = said;
  if (!data) return;
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

const ACTIONS = {
  stop: () => (state.isCaptioning ? stopCaptioning() : keepCaptioning()),
  order: () => showPage(0),
  previous: () => showPage(state.number - 1),
  next: () => showPage(state.number + 1),
  export: exportChoices,
  async restart() {
    if (!confirm("Delete these pictures and your choices from the server?")) return;
    const ending = ask("end");
    forget();
    await ending;
  },
};

root.addEventListener("click", ({ target }) => {
  const control = target.closest("button, input");
  if (control?.dataset.line !== undefined) pick(cardOf(control), control);
  else if (control?.dataset.part === "others") offerOthers(cardOf(control));
  else if (ACTIONS[control?.dataset.part]) guarded(root, ACTIONS[control.dataset.part]);
});
root.addEventListener("input", ({ target }) => {
  if (["literal", "line"].includes(target.dataset.part)) save(cardOf(target));
});

if (isLocal) guarded(root, open);
else {
  onFiles(part("start"), (files) => guarded(root, () => start(files)));
  if (state.token) showPage(null).then(() => guarded(root, keepCaptioning), forget); // after a reload
}
