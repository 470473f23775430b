"use strict";

const filters = document.querySelector("#filters");

function filter() {
  const { model, ...chosen } = Object.fromEntries(new FormData(filters));
  const fits = ({ dataset: own }) =>
    Object.entries(chosen).every(([name, value]) => !value || !(name in own) || own[name] === value) &&
    (!("model" in own) || own.model.toLowerCase().includes(model.trim().toLowerCase()));
  // A group's tables differ in size and metric. What the reader leaves open stays as in its main one.
  const groups = new Map();
  for (const element of document.querySelectorAll("[data-dataset], [data-model]")) {
    const { dataset, axis, group } = element.dataset;
    element.hidden = Boolean(group) || !fits(element);
    if (group) {
      const key = JSON.stringify([dataset, axis, group]);
      groups.set(key, [...(groups.get(key) ?? []), element]);
    }
  }
  for (const members of groups.values()) {
    const main = members.find((member) => "main" in member.dataset)?.dataset ?? {};
    const likeness = ({ dataset: own }) => 2 * (own.metric === main.metric) + (own.size === main.size);
    const [nearest] = members.filter(fits).sort((one, other) => likeness(other) - likeness(one));
    if (nearest) nearest.hidden = false;
  }
  for (const overview of document.querySelectorAll("[data-overview]")) {
    overview.hidden = Object.values(chosen).some(Boolean);
  }
  const rows = document.querySelectorAll(".sortable tbody tr");
  document.querySelector("#nothing").hidden = [...rows].some((row) => !row.closest("[hidden]"));
}

function sort(header) {
  const body = header.closest("table").tBodies[0];
  const usual = header.classList.contains("text") ? "ascending" : "descending";
  const flipped = { ascending: "descending", descending: "ascending" };
  const order = flipped[header.getAttribute("aria-sort")] ?? usual;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  const cell = (row) => row.cells[header.cellIndex];
  const isHole = (row) => ["", "-"].includes(cell(row).textContent.trim());
  const rising = (one, other) =>
    "value" in one.dataset ? one.dataset.value - other.dataset.value : one.textContent.localeCompare(other.textContent);
  const sign = order === "ascending" ? 1 : -1;
  body.append(...[...body.rows].sort((a, b) => isHole(a) - isHole(b) || sign * rising(cell(a), cell(b))));
}

filters.hidden = false;
filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", filter); // A browser may restore the filters of the last visit.
document.addEventListener("click", ({ target }) => {
  const header = target.closest(".sortable th");
  if (header) sort(header);
});
