// Sorts and filters the tables. A cell with a number has it in data-value, in the same unit all down its column.

const FEWEST_ROWS_TO_SORT = 3;
const FEWEST_ROWS_TO_FILTER = 12;
const NEXT_ORDER = { none: "ascending", ascending: "descending", descending: "none" };
const alphabet = new Intl.Collator("en", { numeric: true }); // Mu7 comes before Mu22

// The rows in the order of one column: numbers first, then words. Empty cells are last in either direction.
function sorted(rows, column, direction) {
  const numbers = [];
  const words = [];
  const empty = [];
  for (const row of rows) {
    const cell = row.cells[column];
    const text = cell.querySelector(".words");
    if (cell.dataset.value) numbers.push({ row, value: Number(cell.dataset.value) });
    else if (text) words.push({ row, value: text.textContent });
    else empty.push({ row });
  }
  numbers.sort((a, b) => (a.value === b.value ? 0 : direction * (a.value - b.value)));
  words.sort((a, b) => direction * alphabet.compare(a.value, b.value));
  return [...numbers, ...words, ...empty].map((entry) => entry.row);
}

// A click on a heading sorts upwards, a second downwards, and a third brings back the study's own order.
function makeSortable(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const order = NEXT_ORDER[heading.getAttribute("aria-sort") ?? "none"];
      for (const each of headings) each.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", order);
      const direction = order === "ascending" ? 1 : -1;
      table.tBodies[0].replaceChildren(...(order === "none" ? rows : sorted(rows, heading.cellIndex, direction)));
    });
  }
}

// A row is found by its names and its expression. Where it has no words at all, it is found by its numbers.
function textToSearch(row) {
  const words = row.querySelectorAll(".words, .expression");
  return [...(words.length ? words : row.cells)].map((part) => part.textContent.toLowerCase()).join(" ");
}

function makeFilterable(listing, rows) {
  const input = document.createElement("input");
  input.type = "search";
  input.placeholder = `Filter ${rows.length} rows`;
  input.setAttribute("aria-label", "Filter the rows");
  listing.querySelector(".bar").append(input);
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const row of rows) {
      const text = textToSearch(row);
      row.hidden = !wanted.every((word) => text.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    const count = `${shown} of ${rows.length} rows, filtered by “${input.value}”`;
    listing.querySelector(".row-count").textContent = wanted.length ? count : "";
  });
}

for (const listing of document.querySelectorAll(".listing")) {
  const table = listing.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  if (rows.length >= FEWEST_ROWS_TO_SORT) makeSortable(table, rows);
  if (rows.length >= FEWEST_ROWS_TO_FILTER) makeFilterable(listing, rows);
}
