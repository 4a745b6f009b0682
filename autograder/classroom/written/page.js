// Lets staff mark on the page. The browser keeps what they type, and "Save marks" downloads it as a
// sheet for ./lab grade. Each download has all that the grading folder has not yet taken in.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [save, onlyUnmarked] = ["save", "unmarked"].map((id) => document.getElementById(id));
const PREFIX = `marks ${location.pathname} `;

// A browser may refuse to store anything for a file. The marks then last only as long as the page.
const memory = new Map();
let isStored = true;

function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name)) ?? memory.get(name);
  } catch {
    return memory.get(name);
  }
}

function remember(name, value) {
  memory.set(name, value);
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    isStored = false;
  }
}

// It is in the name of each download, so that a marker's later file may correct an earlier one.
const marker = recall("marker") ?? Math.random().toString(36).slice(2, 8).padEnd(6, "0");
const filePrefix = `marks-${document.querySelector("main").dataset.lab}-${marker}-`;
remember("marker", marker);

const cards = all("article").map((article) => {
  const section = article.closest("section");
  const [mark, comment] = all(".entry input[name]", article);
  return { article, section, mark, comment, points: Number(section.dataset.points), ticks: all(".ticks input", article) };
});
const draftOf = (card) => recall(card.article.id);
const isDone = (card) => card.mark.validity.valid && Boolean(card.mark.value.trim() || (!card.points && card.comment.value));

function check(card) {
  const text = card.mark.value.trim().replace(",", ".");
  const isNumber = /^(\d{1,3}(\.\d{0,2})?|\.\d\d?)$/.test(text);
  const isValid = !text || (isNumber && (!card.points || Number(text) <= card.points));
  card.mark.setCustomValidity(isValid ? "" : `Give a number${card.points ? ` from 0 to ${card.points}` : ""}.`);
  card.article.classList.toggle("done", isDone(card));
}

function showProgress() {
  all("section").forEach((section, i) => {
    const its = cards.filter((card) => card.section === section);
    all("nav output")[i].value = `${its.filter(isDone).length}/${its.length}`;
  });
  const drafts = cards.map(draftOf).filter(Boolean);
  const unsaved = drafts.filter((draft) => !draft.isSaved).length;
  save.textContent = unsaved ? `Save marks (${unsaved} new)` : "Save marks";
  save.classList.toggle("due", unsaved > 0);
  save.disabled = !drafts.length;
}

function offerComments(section) {
  const used = new Set(all("[name=comment]", section).map((input) => input.value.trim()));
  section.querySelector("datalist").replaceChildren(...[...used].filter(Boolean).map((text) => new Option(text)));
}

function edited(card) {
  const key = draftOf(card)?.key ?? card.article.dataset.key;
  remember(card.article.id, { key, mark: card.mark.value, comment: card.comment.value, outOf: card.points });
  check(card);
  showProgress();
}

function restore(card) {
  const draft = draftOf(card);
  if (!draft) return;
  const { key, source } = card.article.dataset;
  const isSame = draft.mark.replace(",", ".") === card.mark.value && draft.comment === card.comment.value;
  const isOverruled = draft.isSaved && !source.startsWith(filePrefix);
  if (key !== draft.key && (isSame || isOverruled)) return remember(card.article.id, null);
  const scaled = (Number(draft.mark.replace(",", ".")) * card.points) / draft.outOf;
  const isRescaled = draft.mark.trim() && card.points && draft.outOf !== card.points && Number.isFinite(scaled);
  card.mark.value = isRescaled ? Number(scaled.toFixed(2)) : draft.mark;
  card.comment.value = draft.comment;
}

function goTo(card) {
  card.article.hidden = false;
  card.mark.focus({ preventScroll: true });
  card.mark.select();
  const isTall = card.article.offsetHeight > innerHeight - 100;
  card.article.scrollIntoView({ block: isTall ? "start" : "center" });
}

function hideMarked() {
  for (const card of cards) card.article.hidden = onlyUnmarked.checked && isDone(card);
}

function download() {
  const wrong = cards.find((card) => !card.mark.validity.valid);
  if (wrong) {
    goTo(wrong);
    return wrong.mark.reportValidity();
  }
  const cell = (text) => `"${String(text).trim().replace(/^[-=+@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = [["question", "student", "mark", "out_of", "comment", "key"]];
  for (const card of cards.filter(draftOf)) {
    const draft = draftOf(card);
    rows.push([card.section.dataset.number, card.article.dataset.student, draft.mark, draft.outOf || "", draft.comment, draft.key]);
    remember(card.article.id, { ...draft, isSaved: true });
  }
  const text = `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = `${filePrefix}${new Date().toISOString().replace(/\D/g, "")}.csv`;
  link.click();
  showProgress();
}

cards.forEach((card, i) => {
  restore(card);
  check(card);
  for (const input of [card.mark, card.comment]) {
    input.readOnly = false;
    input.addEventListener("input", () => edited(card));
  }
  card.comment.addEventListener("change", () => offerComments(card.section));
  for (const tick of card.ticks) {
    tick.addEventListener("change", () => {
      const share = card.ticks.filter((each) => each.checked).length / card.ticks.length;
      card.mark.value = Number((share * card.points).toFixed(2));
      edited(card);
    });
  }
  card.article.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
    if (!card.mark.reportValidity()) return;
    hideMarked();
    const next = cards.slice(i + 1).find((each) => !each.article.hidden);
    if (next) goTo(next);
    else save.focus();
  });
});
all("section").forEach(offerComments);
for (const each of all(".tools, .ticks")) each.hidden = false;
save.addEventListener("click", download);
onlyUnmarked.addEventListener("change", hideMarked);
addEventListener("beforeunload", (event) => !isStored && save.matches(".due") && event.preventDefault());
showProgress();
