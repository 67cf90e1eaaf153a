"use strict";

// A filtered table shows up to this many rows.
const MAX_ROWS = 400;
const collator = new Intl.Collator("en", { numeric: true });
const colours = new Map(Object.entries(JSON.parse(document.body.dataset.colours)));
const count = (n) => n.toLocaleString("en");

// A word matches whole words where the table has it as one, and otherwise their beginnings:
// C2 finds neither PQLC2 nor C2orf40, 9p21 finds 9p21.3, and HOX finds HOXA1.
function pattern(word, rows) {
  const start = `(?<![\\p{L}\\p{N}])${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}`;
  const whole = new RegExp(`${start}(?![\\p{L}\\p{N}])`, "iu");
  return rows.some((row) => whole.test(row.text)) ? whole : new RegExp(start, "iu");
}

// Numbers sort by their unrounded value where the page has it; an empty cell has no key.
function sortKey(row, header) {
  const text = row.cells[header.cellIndex];
  if (!text || !header.classList.contains("n")) return text || null;
  const value = row.element?.cells[header.cellIndex].dataset.v ?? text;
  return Number(value.replaceAll(",", "").replace(/inf|∞/, "Infinity"));
}

function sorted(rows, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const keyed = rows.map((row) => [sortKey(row, header), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" ? (a > b) - (a < b) : collator.compare(a, b));
  });
  return keyed.map(([, row]) => row);
}

function activate(table) {
  const [body, box, status] = ["tbody", "input", "[role=status]"].map((s) => table.querySelector(s));
  const headers = [...table.querySelectorAll("th")];
  const first = [...body.rows];
  const opening = status?.textContent;
  let rows;

  function read() {
    const reserve = table.querySelector("template")?.content.textContent.split("\n") ?? [];
    return [
      ...first.map((element) => ({ element, cells: [...element.cells].map((cell) => cell.textContent) })),
      ...reserve.map((line) => ({ cells: line.split("\t") })),
    ].map((row) => ({ ...row, text: row.cells.join("\t") }));
  }

  function build({ cells }) {
    const element = document.createElement("tr");
    cells.forEach((text, i) => {
      const cell = element.insertCell();
      const dot = first[0].cells[i].querySelector(".dot")?.cloneNode();
      if (dot && colours.has(text)) cell.appendChild(dot).style.background = colours.get(text);
      if (headers[i].classList.contains("n")) cell.dataset.v = text;
      cell.classList.toggle("long", text.length > 36);
      cell.append(text);
    });
    return element;
  }

  function describe(filter, matches) {
    const [found, total] = [matches.length, Number(table.dataset.rows)];
    const cut = found > MAX_ROWS ? `; the first ${MAX_ROWS} are shown` : "";
    const rest = rows.length < total ? ` Only the leading ${count(rows.length)} were searched: the TSV file has all ${count(total)}.` : "";
    if (!found) return `No row matches “${filter}”.${rest}`;
    return `Filtered by “${filter}”: ${count(found)} of ${count(rows.length)} rows${cut}.${rest}`;
  }

  function update() {
    rows ??= read();
    const filter = box?.value.trim();
    const patterns = filter ? filter.split(/\s+/).map((word) => pattern(word, rows)) : [];
    const header = headers.find((one) => one.hasAttribute("aria-sort"));
    let matches = rows.filter((row) => patterns.every((one) => one.test(row.text)));
    if (header) matches = sorted(matches, header);
    const shown = matches.slice(0, filter ? MAX_ROWS : first.length);
    body.replaceChildren(...shown.map((row) => (row.element ??= build(row))));
    table.classList.toggle("filtered", Boolean(filter));
    if (status) status.textContent = filter ? describe(filter, matches) : opening;
  }

  for (const header of headers) {
    header.addEventListener("click", () => {
      const order = header.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", order);
      update();
    });
  }
  box?.addEventListener("input", update);
  // After Back the browser refills the box, and tells no one.
  addEventListener("pageshow", () => setTimeout(() => {
    if (!box?.value) return;
    table.open = true;
    update();
  }));
}

document.querySelectorAll(".table").forEach(activate);

// A page opened from disk may not download another file, but it may save what it holds.
for (const link of document.querySelectorAll("figure:has(svg) a[href$='.svg'], a[data-bytes]")) {
  link.addEventListener("click", () => {
    const contents = link.dataset.bytes
      ? Uint8Array.from(atob(link.dataset.bytes), (character) => character.charCodeAt(0))
      : new XMLSerializer().serializeToString(link.closest("figure").querySelector("svg"));
    link.download = link.pathname.split("/").pop();
    link.href = URL.createObjectURL(new Blob([contents]));
  }, { once: true });
}

const fitting = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.classList.toggle("overflows", target.scrollWidth > target.clientWidth + 1);
  }
});
for (const frame of document.querySelectorAll(".drawing, .scroll")) fitting.observe(frame);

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
      const link = document.querySelector(`nav a[href="#${target.id}"]`);
      link.classList.toggle("here", isIntersecting);
      if (isIntersecting) link.parentNode.scrollLeft = link.offsetLeft - (innerWidth - link.offsetWidth) / 2;
    }
  },
  { rootMargin: "-15% 0px -84% 0px" },
);
for (const section of document.querySelectorAll("section")) reading.observe(section);
