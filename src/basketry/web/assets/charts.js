// Draw each chart in the widest of its layouts that fits, and again when the room changes.
"use strict";

(() => {
  const MOST_STRETCH = 1.8;
  const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
  const figures = JSON.parse(document.getElementById("figures").textContent);

  function draw(name, layouts) {
    const chart = document.getElementById(name);
    const room = chart.previousElementSibling.offsetWidth;
    const widths = Object.keys(layouts).map(Number);
    const least = Math.max(Math.min(...widths), ...widths.filter((width) => width <= room));
    const width = widths.length > 1 ? Math.min(room, least * MOST_STRETCH) : room;
    if (chart.layout?.width === width) return;
    const [{ data, layout }, caption] = layouts[least];
    document.getElementById(`${name}-caption`).textContent = caption;
    chart.style.width = `${width}px`;
    // Dragging is off so that a finger on a chart scrolls the page.
    Plotly.newPlot(chart, data, { ...layout, width, dragmode: false }, CONFIG);
  }

  function drawAll() {
    for (const [name, layouts] of Object.entries(figures)) draw(name, layouts);
  }

  let pending;
  addEventListener("resize", () => {
    clearTimeout(pending);
    pending = setTimeout(drawAll, 100);
  });
  drawAll();
})();
