// Paper cannot scroll, so a table is printed in blocks of the columns that fit. Each block names the rows again.

const PAPER_WIDTH = 680; // in pixels: upright A4 with margins of 15 mm; Letter is wider

// A copy of some columns, with the rows that the filter lets through, in their present order.
function copyOfColumns(table, columns) {
  const copy = table.cloneNode(false);
  const head = copy.createTHead().insertRow();
  for (const column of columns) {
    const heading = table.tHead.rows[0].cells[column];
    head.appendChild(heading.cloneNode(false)).textContent = heading.textContent;
  }
  const body = copy.createTBody();
  for (const row of table.tBodies[0].rows) {
    if (row.hidden) continue;
    body.appendChild(row.cloneNode(false)).append(...columns.map((column) => row.cells[column].cloneNode(true)));
  }
  return copy;
}

function columnWidths(table, printed) {
  const everyColumn = [...table.tHead.rows[0].cells].map((heading) => heading.cellIndex);
  const trial = printed.appendChild(copyOfColumns(table, everyColumn));
  trial.classList.add("measured");
  const widths = [...trial.tHead.rows[0].cells].map((heading) => heading.getBoundingClientRect().width);
  trial.remove();
  return widths;
}

function blocksOfColumns(widths) {
  const blocks = [[0]];
  let used = widths[0];
  for (let column = 1; column < widths.length; column++) {
    if (blocks.at(-1).length > 1 && used + widths[column] > PAPER_WIDTH) {
      blocks.push([0]);
      used = widths[0];
    }
    blocks.at(-1).push(column);
    used += widths[column];
  }
  return blocks;
}

function addPrintedBlocks(listing) {
  const table = listing.querySelector("table");
  const printed = document.createElement("div");
  printed.className = "printed";
  listing.querySelector(".scroller").after(printed);
  const blocks = blocksOfColumns(columnWidths(table, printed));
  blocks.forEach((columns, number) => {
    const block = copyOfColumns(table, columns);
    if (number > 0) {
      const title = printed.appendChild(document.createElement("p"));
      title.className = "continued";
      title.textContent = `${listing.querySelector("h3").textContent}: further columns (${number + 1} of ${blocks.length})`;
      for (const expression of block.querySelectorAll(".expression")) expression.remove();
    }
    printed.append(block);
  });
}

function removePrintedBlocks() {
  for (const printed of document.querySelectorAll(".printed")) printed.remove();
}

addEventListener("beforeprint", () => {
  removePrintedBlocks();
  for (const listing of document.querySelectorAll(".listing")) {
    if (!listing.closest("details:not([open])")) addPrintedBlocks(listing);
  }
});
addEventListener("afterprint", removePrintedBlocks);
