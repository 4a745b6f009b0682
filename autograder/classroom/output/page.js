// Sorts, filters and copies. A page is complete without it, and asks for each by its markup:
//   table#ID th[data-sort=text|number]  sorts by each cell's data-value, or else by its text
//   form[data-filters=ID][hidden]       filters that table: an input by a row's text and data-text,
//                                       and select[name=KEY] by its data-KEY, a list with | between
//   a[data-filter="KEY=VALUE"]          sets that one filter, and clears the others
//   .copy pre                           gets a button that copies it
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
// Unicode does not divide these into a letter and an accent.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ", "’": "'" };

function folded(text) {
  const bare = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return bare.replace(/[^ -~]/gu, (letter) => PLAIN[letter] ?? letter);
}

// The order and the filters survive a reload, and a visit to another page.
const recall = (key) => history.state?.[key];
const remember = (key, value) => {
  kept[key] = value;
  history.replaceState(kept, "");
};
const kept = { ...history.state };
addEventListener("hashchange", () => history.replaceState(kept, ""));

function button(onClick, ...content) {
  const made = Object.assign(document.createElement("button"), { type: "button", onclick: onClick });
  made.append(...content);
  return made;
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = all("th[data-sort]", table);

  function sort(heading, sign) {
    const compare = heading.dataset.sort === "number" ? (a, b) => a - b : collator.compare;
    const keyed = rows.map((row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, key: (cell.dataset.value ?? cell.textContent).trim() };
    });
    // A blank is not a zero, so it comes last in either direction.
    keyed.sort((a, b) => (a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key));
    body.replaceChildren(); // Moving rows that are on the page is much slower.
    body.append(...keyed.map((each) => each.row));
    for (const each of headings) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    remember(`${table.id} order`, [headings.indexOf(heading), sign]);
  }

  for (const heading of headings) {
    const onClick = () => sort(heading, heading.getAttribute("aria-sort") === "ascending" ? -1 : 1);
    heading.append(button(onClick, ...heading.childNodes));
  }
  const [column, sign] = recall(`${table.id} order`) ?? [];
  if (headings[column]) sort(headings[column], sign);
}

function makeFilters(form) {
  const table = document.getElementById(form.dataset.filters);
  const [input, selects] = [form.querySelector("input"), all("select", form)];
  const fields = [input, ...selects];
  const rows = [...table.tBodies[0].rows].map((row) => {
    const cells = all(":scope > :not(.screen)", row).map((cell) => cell.textContent);
    return { row, text: folded([...cells, row.dataset.text ?? ""].join(" ")) };
  });
  const count = document.createElement("output");
  const clear = button(() => {
    show({});
    input.focus();
  }, "Show all");

  function apply() {
    const words = folded(input.value).split(/[\s,]+/);
    const chosen = selects.filter((select) => select.value);
    for (const { row, text } of rows) {
      const has = (select) => row.dataset[select.name].split("|").includes(select.value);
      row.hidden = !(words.every((word) => text.includes(word)) && chosen.every(has));
    }
    clear.hidden = !fields.some((field) => field.value);
    count.value = `Showing ${rows.filter(({ row }) => !row.hidden).length} of ${rows.length}`;
    remember(`${table.id} filters`, Object.fromEntries(fields.map((field) => [field.name, field.value])));
  }

  function show(values) {
    for (const field of fields) field.value = values[field.name] ?? "";
    for (const select of selects) select.selectedIndex = Math.max(select.selectedIndex, 0);
    apply();
  }

  form.append(count, clear);
  form.autocomplete = "off";
  form.hidden = false;
  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const link of all("a[data-filter]")) {
    const [, name, value] = link.dataset.filter.match(/([^=]*)=(.*)/);
    if (fields.some((field) => field.name === name)) link.addEventListener("click", () => show({ [name]: value }));
  }
  show(recall(`${table.id} filters`) ?? {});
}

function makeCopyable(text) {
  const label = text.dataset.label ?? "Copy";
  const copy = button(async () => {
    try {
      await navigator.clipboard.writeText(`${text.textContent}\n`);
      copy.textContent = "Copied";
    } catch {
      for (const each of all("details", copy.parentElement)) each.open = true;
      getSelection().selectAllChildren(text);
      copy.textContent = "Selected";
    }
  }, label);
  copy.setAttribute("aria-live", "polite");
  copy.addEventListener("blur", () => (copy.textContent = label));
  text.closest(".copy").prepend(copy);
}

all("table:has(th[data-sort])").forEach(makeSortable);
all("form[data-filters]").forEach(makeFilters);
all(".copy pre").forEach(makeCopyable);
