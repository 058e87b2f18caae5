// Gradio provides `element`, `server` and `trigger`.
const box = element.querySelector(".ic-box");
const [image, remove, problem] = [".ic-preview", ".ic-remove", ".ic-error"].map((name) => element.querySelector(name));
let choices = 0;

function show(picture, url) {
  box.picture = picture && { ...picture, isFirst: box.picture === undefined };
  image.hidden = remove.hidden = !picture;
  if (url) image.src = url;
  trigger("change");
}

/** A file that is no picture leaves the present one in place. Of two choices, the later one wins. */
async function choose(getPicture) {
  const choice = ++choices;
  problem.hidden = true;
  box.ariaBusy = "true";
  try {
    const picture = await getPicture();
    const { url } = await replyOf(server.preview(picture));
    if (choice === choices) show(picture, url);
  } catch (error) {
    if (choice === choices) Object.assign(problem, { textContent: error.message, hidden: false });
  }
  if (choice === choices) box.ariaBusy = "false";
}

const takeFile = ([file]) => choose(() => uploaded(file, box.dataset.megabytes));
onFiles(box, takeFile);
document.addEventListener("paste", ({ clipboardData }) => {
  if (box.offsetParent && clipboardData.files.length) takeFile(clipboardData.files);
});
element.addEventListener("click", ({ target }) => {
  const sample = target.closest("[data-sample]");
  if (sample) choose(async () => ({ path: sample.dataset.sample }));
});
remove.addEventListener("click", () => {
  choices += 1;
  box.ariaBusy = "false";
  show(null);
  box.querySelector("input").focus();
});
