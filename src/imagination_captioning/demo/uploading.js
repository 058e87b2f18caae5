// Shared by the boxes that take files. Gradio provides `upload`.

/** Call `take` with the files that are chosen in the box's input, or dropped on it. */
function onFiles(box, take) {
  const input = box.querySelector("input[type=file]");
  input.addEventListener("change", () => {
    take([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    box.addEventListener(kind, (event) => {
      event.preventDefault();
      box.classList.toggle("ic-dragging", kind === "dragover");
      if (kind === "drop" && event.dataTransfer.files.length) take([...event.dataTransfer.files]);
    });
  }
}

async function uploaded(file, megabytes) {
  if (file.size > megabytes * 2 ** 20) throw new Error(`${file.name} is too large. A file may have ${megabytes} MB.`);
  const path = await upload(file).then((result) => result.path, () => null);
  if (!path) throw new Error(`${file.name} could not be uploaded. Check your connection, and try again.`);
  return { path };
}

/** Return a server function's reply, or throw the error that it reports. */
async function replyOf(call) {
  const reply = await call.catch(() => null);
  if (!reply || reply.error) throw new Error(reply?.error ?? "The app does not answer. Is it still running?");
  return reply;
}
