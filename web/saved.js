// Keeps the last recording and its transcript in this browser, so that a reload loses nothing.

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () =>
      reject(new Error(`This browser cannot keep your work across a reload: ${request.error?.message}`));
  });

let database = null;

async function store(mode) {
  if (!database) {
    const opening = indexedDB.open("hearth", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("work");
    database = done(opening);
  }
  return (await database).transaction("work", mode).objectStore("work");
}

/** Each value is saved by itself, so that a video too large to keep does not take its transcript with it. */
export async function save(name, value) {
  await done((await store("readwrite")).put(value, name).transaction);
}

export const load = async (name) => done((await store("readonly")).get(name));

/** A field's text comes back after a reload. */
export function remember(field) {
  field.value = localStorage.getItem(field.id) ?? field.value;
  field.addEventListener("input", () => localStorage.setItem(field.id, field.value));
}
