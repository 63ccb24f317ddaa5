// The images that wait to go with the next question.

import { byId, element } from "./dom.js";
import { preferVision } from "./models.js";

const tray = byId("pictures");

export const any = () => tray.childElementCount > 0;

export function take() {
  const images = [...tray.querySelectorAll("img")];
  tray.replaceChildren();
  return images;
}

export function show(image) {
  const button = element("button", { ariaLabel: `Remove ${image.alt}` }, image);
  button.onclick = () => button.remove();
  tray.append(button);
}

const dataUrl = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

export async function attach(files) {
  byId("chat-tab").click();
  byId("question").focus();
  byId("chat-error").textContent = "";
  preferVision();
  for (const file of [...files]) {
    await dataUrl(file).then(
      (src) => show(element("img", { src, alt: file.name })),
      (error) => (byId("chat-error").textContent = `${file.name}: ${error.message}`),
    );
  }
}

byId("attach").onclick = () => byId("picture-files").click();
byId("picture-files").onchange = ({ target }) => {
  attach(target.files);
  target.value = "";
};
byId("question").onpaste = (event) => {
  const files = [...event.clipboardData.files].filter(({ type }) => type.startsWith("image/"));
  if (!files.length) return;
  event.preventDefault();
  attach(files);
};
