// Hands over the files that the page carries. packing.py packs them.

async function unpacked(element) {
  const bytes = Uint8Array.from(atob(element.dataset.content), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).blob();
}

async function download(button) {
  const link = document.createElement("a");
  // Without this type, a browser may add .txt to the name.
  link.href = URL.createObjectURL(new Blob([await unpacked(button)], { type: "application/octet-stream" }));
  link.download = button.dataset.file;
  link.click();
}

for (const button of document.querySelectorAll("button[data-file]")) {
  button.addEventListener("click", () => download(button));
}
