// What the other scripts share. Text enters the page only as text, never as markup.
"use strict";

const getElement = (id) => document.getElementById(id);

function makeUrl(path, query = {}) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return new URL(`${path}?${new URLSearchParams({ ...query, token })}`, location.href).href;
}

function makeElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Setting the same text again would make a screen reader repeat it.
function setText(id, text) {
  if (getElement(id).textContent !== text) getElement(id).textContent = text;
}

function setTextOrHide(id, text) {
  setText(id, text);
  getElement(id).hidden = !text;
}

const listKeys = new Map();

// Rebuilds the children only when `source` has changed, which preserves focus and loaded images.
function updateChildren(id, source, makeChildren) {
  const key = JSON.stringify(source);
  if (listKeys.get(id) !== key) getElement(id).replaceChildren(...makeChildren());
  listKeys.set(id, key);
}

// Resolves to whether the request succeeded. An error appears in the element `errorId`.
async function postRequest(path, errorId, { body = "", errorPrefix = "", timeoutMs } = {}) {
  setTextOrHide(errorId, "");
  let message;
  try {
    const signal = timeoutMs && AbortSignal.timeout(timeoutMs);
    const response = await fetch(makeUrl(path), { method: "POST", body, signal, priority: "high" });
    if (response.ok) return true;
    message = await response.text();
  } catch {
    message = "the console does not respond";
  }
  setTextOrHide(errorId, errorPrefix + message);
  return false;
}

// The second click of a double click does nothing, whatever has moved under the pointer, except on Stop.
document.addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button");
    if (event.detail < 2 || !button || button.id === "stop") return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
