"use strict";

const collator = new Intl.Collator("en", { numeric: true });

// Numbers sort by their unrounded value; an empty cell has no key.
function sortKey(cell) {
  const value = cell.dataset.v;
  if (value === undefined) return cell.textContent || null;
  return value === "" ? null : Number(value.replace("inf", "Infinity"));
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" ? (a > b) - (a < b) : collator.compare(a, b));
  });
  body.append(...keyed.map(([, row]) => row));
}

function filterBy(box) {
  const wanted = box.value.toLowerCase().split(/\s+/);
  for (const row of box.parentNode.querySelector("tbody").rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !wanted.every((word) => text.includes(word));
  }
}

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const box of document.querySelectorAll("input[type=search]")) {
  box.addEventListener("input", () => filterBy(box));
}

let closedFolds = [];
addEventListener("beforeprint", () => {
  closedFolds = document.querySelectorAll(".fold:not([open])");
  for (const fold of closedFolds) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of closedFolds) fold.open = false;
});

const reading = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      document.querySelector(`nav a[href="#${target.id}"]`).classList.toggle("here", isIntersecting);
    }
  },
  { rootMargin: "-15% 0px -84% 0px" },
);
for (const section of document.querySelectorAll("section")) reading.observe(section);
