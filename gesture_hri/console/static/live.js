// The live view, the readings, the cards and the stop button.
"use strict";

const CONNECTION_TIMEOUT_MS = 2000;
const STOP_TIMEOUT_MS = 2000;
const IMAGE_TIMEOUT_MS = 1000;
const RECONNECT_DELAY_MS = 1000;
const CLOSE_TRY_AGAIN_LATER = 1013;
const OFFLINE_MESSAGE = "Connection lost. This page cannot see or stop the robot. Reconnecting…";
const TOO_MANY_VIEWERS_MESSAGE = "Too many viewers, so there is no live view. Stop still works.";
const AXES = [
  ["forward", "backward", "m/s"],
  ["slide left", "slide right", "m/s"],
  ["turn left", "turn right", "rad/s"],
];

let lastImageTime = -Infinity;
// Whether the preprocessor detects people; null until it has been asked since it last started.
let hasPeople = null;

const joinUnits = (text) => text.replace(/(\d) /g, "$1\u00a0");

function connectSocket() {
  const socket = new WebSocket(makeUrl("live").replace(/^http/, "ws"));
  // An unplugged cable closes nothing, so a timeout counts as a lost connection too.
  let watchdog = setTimeout(onDisconnect, 2 * CONNECTION_TIMEOUT_MS);

  function onDisconnect(event) {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    lastImageTime = -Infinity;
    hasPeople = null;
    renderReadings({ state: "offline", reason: "" });
    const isFull = event?.code === CLOSE_TRY_AGAIN_LATER;
    setTextOrHide("offline", isFull ? TOO_MANY_VIEWERS_MESSAGE : OFFLINE_MESSAGE);
    setTimeout(connectSocket, RECONNECT_DELAY_MS);
  }

  socket.onopen = () => socket.send("next");
  socket.onclose = onDisconnect;
  socket.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(onDisconnect, CONNECTION_TIMEOUT_MS);
    if (data instanceof Blob) return renderImage(data);
    socket.send("next");
    renderState(JSON.parse(data));
  };
}

function renderImage(jpeg) {
  const view = getElement("view");
  lastImageTime = performance.now();
  // Replacing an image that is still loading would keep a slow device from ever showing one.
  if (!view.complete) return;
  URL.revokeObjectURL(view.src);
  view.src = URL.createObjectURL(jpeg);
}

function renderState(update) {
  setTextOrHide("offline", "");
  if (hasPeople === null && update.rate) fetchHasPeople();
  const gestures = listGestures(update.model);
  renderCards(gestures, update);
  renderReadings(update);
  renderPeopleAndEvents(update);
  renderTeaching(gestures, update);
  getElement("background").hidden = !update.hasBackground;
}

async function fetchHasPeople() {
  hasPeople = false;
  try {
    hasPeople = await (await fetch(makeUrl("people"))).json();
  } catch {
    setTimeout(() => (hasPeople = null), RECONNECT_DELAY_MS);
  }
}

// Returns the kind of each gesture that can be seen, by label. A hand gesture hides a namesake.
function listGestures(model) {
  const gestures = new Map();
  for (const [kind, labels] of Object.entries(model?.labels ?? {})) {
    if (kind === "arms" && !hasPeople) continue;
    for (const label of labels) if (!gestures.has(label)) gestures.set(label, kind);
  }
  return gestures;
}

function renderPeopleAndEvents({ personCount, operatorDistance, events = [] }) {
  getElement("people-reading").hidden = !hasPeople;
  const operator = operatorDistance ? `, operator at ${operatorDistance.toFixed(1)}\u00a0m` : "";
  setText("people", `${personCount ?? "–"}${operator}`);
  updateChildren("events", events, () =>
    events.map(({ label, isOperator, time }) => {
      const clock = makeElement("time", {}, new Date(1000 * time).toLocaleTimeString("en-GB"));
      const properties = isOperator ? { className: "operator", title: "From the operator" } : {};
      return makeElement("li", properties, label, clock);
    }),
  );
}

function renderReadings({ state, reason, mapping, label, movement, confidence, velocity, gear, rate, latency }) {
  const isDisabled = state === "disabled";
  const hint = reason || (mapping ? `show ${mapping.stopLabel} to stop` : "");
  const isGesture = !movement && label && label !== "none" && label !== "unknown";
  document.body.dataset.state = state ?? "offline";
  setText("state", state ?? "waiting");
  setText("reason", isDisabled ? "stopped, until someone presses Enable driving" : joinUnits(hint));
  setText("label", movement ?? label ?? "–");
  setText("confidence", isGesture ? `${Math.round(100 * confidence)}%` : "");
  setText("command", velocity ? formatVelocity(velocity) : "–");
  setText("gear", gear ? `${gear}×` : "–");
  setText("rate", rate ? `${rate.toFixed(0)} fps` : "–");
  setText("latency", rate ? `${latency.toFixed(1)} ms` : "–");
  getElement("enable").disabled = !isDisabled;
  if (isDisabled) setTextOrHide("stop-error", "");
  else if (state && state !== "offline") setTextOrHide("enable-error", "");
  getElement("no-image").hidden = performance.now() - lastImageTime < IMAGE_TIMEOUT_MS;
  for (const card of getElement("cards").children) {
    card.ariaCurrent = [label, movement].includes(card.dataset.label);
  }
}

function formatVelocity(velocity) {
  const parts = AXES.flatMap(([positive, negative, unit], axis) => {
    const speed = velocity[axis];
    return speed ? `${speed > 0 ? positive : negative} ${Math.abs(speed).toFixed(2)} ${unit}` : [];
  });
  return parts.join(", ") || "stand still";
}

function describeCommand(mapping, label, kind) {
  if (!mapping) return "";
  if (mapping.engageLabels.includes(label)) return "stop; hold to take control";
  return new Map(mapping.commands).get(label) ?? (kind === "movements" ? "nothing" : "stop");
}

function renderCards(gestures, { model, mapping }) {
  updateChildren("cards", [model, mapping, hasPeople], () =>
    [...gestures].map(([label, kind]) => {
      const card = makeElement(
        "li",
        { onclick: () => selectGesture(label, kind) },
        makeElement("img", { src: makeUrl("card", { label, model: model.path }), alt: "" }),
        makeElement("strong", {}, label),
        makeElement("span", {}, joinUnits(describeCommand(mapping, label, kind))),
      );
      card.dataset.label = label;
      return card;
    }),
  );
}

const stopRobot = () =>
  postRequest("stop", "stop-error", { errorPrefix: "Not stopped: ", timeoutMs: STOP_TIMEOUT_MS });

getElement("stop").onclick = stopRobot;
getElement("enable").onclick = () =>
  postRequest("enable", "enable-error", { errorPrefix: "Not enabled: ", timeoutMs: STOP_TIMEOUT_MS });
getElement("background").onclick = () => postRequest("learn-background", "teach-error");
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.repeat) stopRobot();
});
connectSocket();
