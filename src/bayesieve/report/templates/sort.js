for (const table of document.querySelectorAll("table")) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, place) => heading.addEventListener("click", () => {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = heading.classList.contains("n");
    const rows = [...table.tBodies[0].rows].map(row => [row.cells[place].textContent, row]);
    const number = text => parseFloat(text.replaceAll(",", ""));
    // Empty cells go last, whichever way the rest is sorted.
    rows.sort(([a], [b]) => !a || !b ? !a - !b : sign * (numeric ? number(a) - number(b) : collator.compare(a, b)));
    table.tBodies[0].replaceChildren(...rows.map(([, row]) => row));
  }));
}
