// The keys of a card in the Review tab. It follows review.js.

function edit(card, name) {
  const field = part(name, card);
  field?.focus();
  field?.setSelectionRange(field.value.length, field.value.length);
}

function take(card, number) {
  const button = card.querySelector(`[data-key="${number}"]`);
  if (!button) return;
  pick(card, button);
  move(card, 1);
}

const MOVES = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const KEYS = {
  Enter(card) {
    save(card);
    move(card, 1);
  },
  a: (card) => edit(card, "literal"),
  e: (card) => edit(card, "line"),
  s: (card) => edit(card, "subject"),
  t: (card) => edit(card, "topic"),
  m: offerOthers,
};

root.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const card = cardOf(target);
  if (!card || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("textarea, input")) {
    if (key !== "Enter" && key !== "Escape") return;
    if (key === "Enter" && target.matches("input")) offerOthers(card);
    focusCard(card);
  } else if (key in MOVES) move(card, MOVES[key]);
  else if (!part("line", card) || (key === "Enter" && target !== card)) return; // Enter presses a button
  else if (/^\d$/.test(key)) take(card, key);
  else if (key in KEYS) KEYS[key](card);
  else return;
  event.preventDefault();
});
