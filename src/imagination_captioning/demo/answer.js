// Runs in each area that shows an answer. Gradio provides `element` and `watch`.
element.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  } catch {
    // Browsers allow copying only on https and localhost.
    getSelection().selectAllChildren(button.closest(".ic-card").querySelector(".ic-caption"));
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

// On a phone, the answer is below what the user has just pressed.
watch("value", () => element.querySelector(".ic-busy")?.scrollIntoView({ block: "nearest", behavior: "smooth" }));
