// Filters the page, and sorts its leaderboards. An element's `dataset` is its data-* attributes.
"use strict";

const filterForm = document.querySelector("#filters");

function applyFilters() {
  const { model, ...choices } = Object.fromEntries(new FormData(filterForm));
  const fits = (element) => fitsChoices(element.dataset, choices) && fitsModel(element.dataset, model);

  for (const element of document.querySelectorAll("[data-dataset], [data-model]")) {
    element.hidden = "group" in element.dataset || !fits(element);
  }
  for (const alternatives of groupAlternatives()) {
    const chosen = chooseAlternative(alternatives, fits);
    if (chosen) chosen.hidden = false;
  }
  for (const overview of document.querySelectorAll("[data-overview]")) {
    overview.hidden = Object.values(choices).some(Boolean);
  }
  const leaderboardRows = [...document.querySelectorAll(".sortable tbody tr")];
  document.querySelector("#nothing").hidden = leaderboardRows.some((row) => !row.closest("[hidden]"));
}

// A filter lets an element through if it is left open, or if the element has no such attribute.
function fitsChoices(attributes, choices) {
  return Object.entries(choices).every(([name, choice]) => !choice || !(name in attributes) || attributes[name] === choice);
}

function fitsModel(attributes, search) {
  return !("model" in attributes) || attributes.model.toLowerCase().includes(search.trim().toLowerCase());
}

// Alternatives show the same thing at other sizes or by other metrics. Only one of a group is shown.
function groupAlternatives() {
  const groups = new Map();
  for (const element of document.querySelectorAll("[data-group]")) {
    const { dataset, axis, group } = element.dataset;
    const key = JSON.stringify([dataset, axis, group]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(element);
  }
  return groups.values();
}

// What the reader leaves open stays as it is in the main alternative. The metric matters more than the size.
function chooseAlternative(alternatives, fits) {
  const main = alternatives.find((element) => "main" in element.dataset)?.dataset ?? {};
  const likeness = (element) => 2 * (element.dataset.metric === main.metric) + (element.dataset.size === main.size);
  return alternatives.filter(fits).sort((first, second) => likeness(second) - likeness(first))[0];
}

function sortByColumn(header) {
  const order = nextOrder(header);
  for (const otherHeader of header.parentElement.cells) otherHeader.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);

  const direction = order === "ascending" ? 1 : -1;
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].sort((firstRow, secondRow) => {
    const first = firstRow.cells[header.cellIndex];
    const second = secondRow.cells[header.cellIndex];
    // Rows that have no value come last in either order.
    return isEmpty(first) - isEmpty(second) || direction * compareValues(first, second);
  });
  body.append(...rows);
}

// The first click sorts text from A to Z, and scores from the highest. Each further click reverses the order.
function nextOrder(header) {
  const current = header.getAttribute("aria-sort");
  if (current) return current === "ascending" ? "descending" : "ascending";
  return header.classList.contains("text") ? "ascending" : "descending";
}

function isEmpty(element) {
  return ["", "-"].includes(element.textContent.trim());
}

function compareValues(first, second) {
  if ("value" in first.dataset) return first.dataset.value - second.dataset.value;
  return first.textContent.localeCompare(second.textContent);
}

filterForm.hidden = false;
filterForm.addEventListener("input", applyFilters);
filterForm.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", applyFilters); // A browser may restore the filters of the last visit.
document.addEventListener("click", (event) => {
  const header = event.target.closest(".sortable th");
  if (header) sortByColumn(header);
});
