// What only the browser can do for an exercise, since the server may be busy or gone: keep the
// student's work, and hide a verdict on any other code. It runs in a frame below the editor.

const exercise = frameElement.closest("[data-exercise]");
const starter = exercise.dataset.exercise;
const draft = `crosscheck draft of ${starter}`;
const staleVerdicts = parent.document.head.appendChild(parent.document.createElement("style"));
addEventListener("pagehide", () => staleVerdicts.remove());

function findEditor(root) {
  for (const element of root.querySelectorAll("*")) {
    const editor = element.matches("textarea") ? element : element.shadowRoot && findEditor(element.shadowRoot);
    if (editor) return editor;
  }
}

function hideVerdictsExceptOn(code) {
  const ours = `[data-verdict-of="${CSS.escape(starter)}"]`;
  staleVerdicts.textContent = `${ours}:not([data-code="${CSS.escape(code)}"]) { display: none }`;
}

// React ignores a plain assignment, so the browser's own setter is used.
function restore(editor, code) {
  Object.getOwnPropertyDescriptor(parent.HTMLTextAreaElement.prototype, "value").set.call(editor, code);
  editor.dispatchEvent(new parent.Event("input", { bubbles: true }));
}

// As if it were typed, so that it can be undone.
function type(text) {
  parent.document.execCommand("insertText", false, text);
}

function keepIndentation(event) {
  if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.isComposing) return;
  const { value, selectionStart } = event.target;
  const line = value.slice(0, selectionStart).split("\n").pop();
  event.preventDefault();
  type(`\n${line.match(/^ */)[0]}${line.endsWith(":") ? "    " : ""}`);
}

function start() {
  const editor = findEditor(exercise);
  if (!editor) return setTimeout(start, 50);
  Object.assign(editor, { spellcheck: false, autocapitalize: "off", wrap: "off", ariaLabel: "Your answer" });
  Object.assign(editor.style, { fieldSizing: "content", fontSize: "0.85rem", fontVariantLigatures: "none" });
  editor.addEventListener("keydown", keepIndentation);
  editor.addEventListener("input", () => {
    hideVerdictsExceptOn(editor.value);
    localStorage.setItem(draft, editor.value);
  });
  exercise.querySelector("[data-start-again]").addEventListener("click", () => {
    editor.focus();
    editor.select();
    type(starter);
  });
  if (editor.value === starter) restore(editor, localStorage.getItem(draft) ?? starter);
  hideVerdictsExceptOn(editor.value);
}

start();
