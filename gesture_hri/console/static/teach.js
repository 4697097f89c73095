// Teaching: name, record, delete, train, map, save and undo. The server keeps all of the state.
"use strict";

const RECORDING_ACTIVITIES = ["starting", "countdown", "recording"];
// Steps that open or close the lesson. Only the page that requested one moves its focus.
const FOCUS_TARGETS = { begin: "record", save: "begin", remove: "begin", reset: "begin", cancel: "begin" };
const KIND_NAMES = { hand: "Hand shape", arms: "Arm pose", movements: "Movement" };
const RECORD_HINTS = {
  hand: "Show the gesture, and turn your hand a little.",
  arms: "Step back, face the camera, hold the pose and vary it a little.",
  movements: "Show the movement five times, resting before and after each.",
};

const pendingSteps = new Set();
let isRecording = false;
let focusTarget = null;
let undoVersion = "";

async function requestStep(step, body = "", route = step) {
  if (pendingSteps.has(step)) return false;
  pendingSteps.add(step);
  const errorId = ["begin", "undo"].includes(step) ? "teach-error" : "lesson-error";
  const isDone = await postRequest(`teach/${route}`, errorId, { body });
  pendingSteps.delete(step);
  if (isDone) focusTarget = FOCUS_TARGETS[step] ?? focusTarget;
  return isDone;
}

function selectGesture(label, kind) {
  getElement("name").value = label;
  getElement("kind").value = kind;
  getElement("begin").focus();
}

function renderTeaching(gestures, { lesson, profile, model, mapping, label, movement }) {
  document.body.classList.toggle("teaching", Boolean(lesson));
  getElement("lesson").hidden = !lesson;
  getElement("teach").hidden = Boolean(lesson);
  // `wave` is also a common name for a hand shape, so only its card selects the movement.
  getElement("name").oninput = ({ target: { value } }) => {
    if (gestures.has(value) && value !== "wave") getElement("kind").value = gestures.get(value);
  };
  const labels = [...gestures.keys()];
  updateChildren("labels", labels, () => labels.map((value) => makeElement("option", { value })));
  const kinds = [...new Set(gestures.values())];
  updateChildren("kind", kinds, () => kinds.map((value) => makeElement("option", { value }, KIND_NAMES[value])));
  getElement("kind").hidden = kinds.length < 2;
  renderProgress(lesson ?? {});
  renderProfile(profile, model);
  if (lesson) renderLesson(lesson, mapping, movement ?? label);
  else {
    setTextOrHide("lesson-error", "");
    listKeys.delete("meaning"); // The next lesson starts at "as now".
  }
  if (focusTarget && getElement(focusTarget).offsetParent) {
    if (document.activeElement.id !== "stop") getElement(focusTarget).focus();
    focusTarget = null;
  }
}

function renderProgress({ activity, progress }) {
  isRecording = RECORDING_ACTIVITIES.includes(activity);
  const cues = { starting: "Get ready", countdown: `${Math.ceil(progress?.countdown)}` };
  setTextOrHide("cue", isRecording ? (cues[activity] ?? (progress.notice || "Recording")) : "");
  getElement("cue").dataset.activity = activity;
  getElement("progress").hidden = !isRecording;
  getElement("progress").value = progress?.fraction ?? 0;
}

function renderProfile(profile, model) {
  const overridingModel = model?.origin === "explicit" ? model.path : profile?.overridingModel;
  setText("profile", profile ? `Profile: ${profile.directory}` : "No profile");
  setTextOrHide(
    "override",
    overridingModel
      ? `At every start, the parameter model or classifier selects ${overridingModel} instead of ` +
          "the profile. Start without it to keep what you save here."
      : "",
  );
  setTextOrHide("saved", profile?.notice ?? "");
  setTextOrHide("undo", profile?.undo ? `Undo: ${profile.undo.summary}` : "");
  undoVersion = profile?.undo?.version;
}

function renderLesson(lesson, mapping, currentLabel) {
  const { label, samples, activity, progress, meanings } = lesson;
  const notes = [...lesson.warnings, ...lesson.sideEffects];
  setText("lesson-label", label);
  setText("record", isRecording ? "Finish" : samples.length ? "Record more" : "Record");
  if (activity === "countdown" && progress.notice) setText("record-hint", progress.notice);
  else if (isRecording) setText("record-hint", `${progress?.sampleCount ?? 0} kept`);
  else if (samples.length) setText("record-hint", `${samples.length} kept`);
  else setText("record-hint", RECORD_HINTS[lesson.kind]);
  updateChildren("samples", [label, samples], () => samples.map((name) => makeSampleItem(label, name)));

  if (activity === "training") setText("train-hint", "Training…");
  else if (lesson.isTrained) setText("train-hint", `Trained. Now seeing: ${currentLabel ?? "nothing"}`);
  else setText("train-hint", "Optional: try it before saving.");
  updateChildren("notes", notes, () => notes.map((note) => makeElement("li", {}, note)));

  updateChildren("meaning", [label, meanings], () =>
    meanings.map((value) => {
      const text = value === "unchanged" ? `as now (${describeCommand(mapping, label, lesson.kind)})` : value;
      return makeElement("option", { value }, `Does: ${text}`);
    }),
  );
  setTextOrHide("lock", lesson.lock);
  getElement("record").disabled = activity === "training";
  getElement("restore").hidden = !lesson.canRestore || isRecording;
  getElement("remove").hidden = !lesson.canRemove;
  getElement("reset").hidden = !lesson.canReset;
  for (const id of ["train", "save"]) getElement(id).disabled = Boolean(activity) || !lesson.canSave;
  for (const id of ["remove", "reset"]) getElement(id).disabled = Boolean(activity);
}

function makeSampleItem(label, name) {
  const button = makeElement("button", { ariaLabel: `Delete ${name}`, title: "Delete" }, "×");
  button.onclick = async () => {
    if (await requestStep("delete", name)) focusTarget = "restore";
  };
  // File names repeat after a cancelled lesson, and a page reuses an image with the same URL.
  const src = makeUrl("sample", { label, name, time: Date.now() });
  return makeElement("li", {}, makeElement("img", { src, alt: name, loading: "lazy" }), button);
}

getElement("name-form").onsubmit = async (event) => {
  event.preventDefault();
  const kind = getElement("kind").value || "hand";
  const route = kind === "hand" ? "begin" : `begin-${kind}`;
  if (await requestStep("begin", getElement("name").value, route)) event.target.reset();
};
getElement("record").onclick = () => {
  getElement("camera").scrollIntoView({ block: "nearest" });
  requestStep(isRecording ? "interrupt" : "record");
};
for (const step of ["restore", "train", "remove", "reset", "cancel"]) {
  getElement(step).onclick = () => requestStep(step);
}
getElement("undo").onclick = () => requestStep("undo", undoVersion);
getElement("save-form").onsubmit = (event) => {
  event.preventDefault();
  requestStep("save", getElement("meaning").value);
};
