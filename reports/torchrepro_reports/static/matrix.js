// Adds filters and arrow keys to the matrix. Every page can be read without them.
"use strict";

const tables = [...document.querySelectorAll("table.matrix")];
const SHOWN_LINK = "tr:not([hidden]) > td:not([hidden]) > a";

// A table is one stop for Tab, however many cells it has.
function makeTheStop(table, link) {
  for (const other of table.querySelectorAll('a[tabindex="0"]')) other.tabIndex = -1;
  if (link) link.tabIndex = 0;
}

function linkAfter(link, key) {
  const inRow = [...link.closest("tr").querySelectorAll(SHOWN_LINK)];
  if (key === "Home") return inRow[0];
  if (key === "End") return inRow.at(-1);
  if (key === "ArrowLeft") return inRow[inRow.indexOf(link) - 1];
  if (key === "ArrowRight") return inRow[inRow.indexOf(link) + 1];
  const place = link.parentElement.cellIndex + 1;
  const inColumn = [...document.querySelectorAll(`.matrix tr:not([hidden]) > td:nth-child(${place}) > a`)];
  return inColumn[inColumn.indexOf(link) + (key === "ArrowUp" ? -1 : 1)];
}

for (const table of tables) {
  for (const link of table.querySelectorAll("a")) link.tabIndex = -1;
  makeTheStop(table, table.querySelector("a"));
  table.addEventListener("focusin", ({ target }) => {
    makeTheStop(table, target);
    // Scroll the cell out from under the rows' headings, unless a pointer is about to click it.
    if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  table.addEventListener("keydown", (event) => {
    const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (isModified || !/^(Arrow|Home$|End$)/.test(event.key)) return;
    event.preventDefault();
    linkAfter(event.target, event.key)?.focus();
  });
}

const form = document.getElementById("filters");

function isWanted(row, name, wanted) {
  const words = `${name} ${row.cells[0].firstChild.textContent}`.toLowerCase();
  const kind = { "": "a", red: ".red, .error" }[wanted.kind] ?? `.${wanted.kind}`;
  return (
    wanted.text.toLowerCase().split(/\s+/).every((word) => words.includes(word)) &&
    (!wanted.place || row.dataset.place === wanted.place) &&
    [...row.cells].some((cell) => !cell.hidden && (cell.matches(kind) || cell.querySelector(kind)))
  );
}

function filter() {
  const wanted = Object.fromEntries(new FormData(form));
  let shown = 0;
  let all = 0;
  for (const table of tables) {
    const part = table.closest(".part");
    for (const heading of [...table.rows[0].cells].slice(1)) {
      const hidden = Boolean(wanted.torch) && heading.firstChild.textContent !== wanted.torch;
      if (heading.hidden === hidden) continue;
      for (const row of table.rows) row.cells[heading.cellIndex].hidden = hidden;
    }
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) row.hidden = !isWanted(row, part.dataset.case, wanted);
    const count = rows.filter((row) => !row.hidden).length;
    part.hidden = count === 0;
    makeTheStop(table, table.querySelector(SHOWN_LINK));
    shown += count;
    all += rows.length;
  }
  form.querySelector("output").value = shown === all ? "" : `${shown} of ${all} rows`;
  return new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
}

// The filters are kept in the address, so that Back and a shared link restore them.
function restore() {
  const kept = new URLSearchParams(location.hash.slice(1));
  const fields = [...form.querySelectorAll("[name]")];
  if (!fields.some((field) => kept.has(field.name) || field.value)) return;
  if (fields.some((field) => kept.has(field.name))) {
    for (const field of fields) {
      field.value = kept.get(field.name) ?? "";
      if (field.selectedIndex < 0) field.value = "";
    }
  }
  filter();
}

if (form) {
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => history.replaceState(null, "", `#${filter()}`));
  addEventListener("hashchange", restore);
  addEventListener("pageshow", restore);
}
