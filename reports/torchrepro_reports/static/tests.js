// Adds filters to a suite's table of tests. The page can be read without them.
"use strict";

const testFilters = document.getElementById("test-filters");
const testParts = [...document.querySelectorAll("table.tests")].map((table) => ({
  part: table.closest(".part"),
  rows: [...table.tBodies[0].rows].map((row) => ({ row, id: row.cells[0].textContent.toLowerCase() })),
}));

function filterTests() {
  const wanted = Object.fromEntries(new FormData(testFilters));
  const words = wanted.text.toLowerCase().split(/\s+/);
  let shown = 0;
  let all = 0;
  for (const { part, rows } of testParts) {
    const before = shown;
    for (const { row, id } of rows) {
      const isWanted =
        words.every((word) => id.includes(word)) &&
        ["kind", "cause"].every((key) => !wanted[key] || row.dataset[key] === wanted[key]);
      if (row.hidden === isWanted) row.hidden = !isWanted;
      shown += isWanted;
    }
    part.hidden = shown === before;
    part.style.setProperty("--rows", shown - before);
    all += rows.length;
  }
  testFilters.querySelector("output").value = shown === all ? "" : `${shown} of ${all} tests`;
  return new URLSearchParams(Object.entries(wanted).filter(([, value]) => value));
}

// The filters are kept in the address, so that Back, a shared link and a cause's link set them.
function restoreTestFilters() {
  const kept = new URLSearchParams(location.hash.slice(1));
  const fields = [...testFilters.querySelectorAll("[name]")];
  if (!fields.some((field) => kept.has(field.name))) return;
  for (const field of fields) {
    field.value = kept.get(field.name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  filterTests();
  testFilters.scrollIntoView();
}

if (testFilters) {
  for (const each of document.querySelectorAll(".needs-script")) each.hidden = false;
  testFilters.addEventListener("submit", (event) => event.preventDefault());
  testFilters.addEventListener("input", () => history.replaceState(null, "", `#${filterTests()}`));
  addEventListener("hashchange", restoreTestFilters);
  addEventListener("pageshow", restoreTestFilters);
}
