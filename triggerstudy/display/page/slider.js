// Moves along a curve. Every number that is shown was written by sliders.py; nothing is computed or interpolated here.

const AXIS_LENGTH = 1000; // places on a chart run from 0 to this, as in sliders.py
const LONGEST_AXIS_LABEL = 40;

function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function isInView(place) {
  return place !== null && place >= 0 && place <= AXIS_LENGTH;
}

// The chart of one figure, under its reading at the current stop.
class Panel {
  constructor(curve, figure, moveTo) {
    this.curve = curve;
    this.figure = figure;
    this.element = document.importNode(document.getElementById("panel").content.firstElementChild, true);
    this.plot = this.part(".plot");
    this.part(".label").textContent = figure.label;
    this.part(".unit").textContent = figure.unit;
    const isTooLong = curve.axisLabel.length > LONGEST_AXIS_LABEL;
    this.part(".axis-label").textContent = isTooLong ? `${curve.axisLabel.slice(0, LONGEST_AXIS_LABEL)}…` : curve.axisLabel;
    this.drawTicks();
    this.part(".line").setAttribute("points", this.points(figure.values).join(" "));
    this.part(".band").setAttribute("points", [...this.points(figure.lows), ...this.points(figure.highs).reverse()].join(" "));

    const chart = this.part("svg");
    chart.addEventListener("pointerdown", (event) => {
      chart.setPointerCapture(event.pointerId);
      moveTo(this.stopUnder(event));
    });
    chart.addEventListener("pointermove", (event) => {
      if (chart.hasPointerCapture(event.pointerId)) moveTo(this.stopUnder(event));
    });
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  // x and y turn a place within the plot into one on the whole chart.
  x(place) {
    return this.plot.x.baseVal.value + (this.plot.width.baseVal.value * place) / AXIS_LENGTH;
  }

  y(place) {
    return this.plot.y.baseVal.value + this.plot.height.baseVal.value * (1 - place / AXIS_LENGTH);
  }

  points(heights) {
    return heights.flatMap((height, stop) => (height === null ? [] : `${this.curve.places[stop]},${AXIS_LENGTH - height}`));
  }

  drawTicks() {
    for (const { place, text } of this.curve.ticks) {
      const x = this.x(place);
      this.addToTicks("line", { x1: x, x2: x, y1: this.y(0), y2: this.y(AXIS_LENGTH) });
      this.addToTicks("text", { x, y: this.y(0), dy: "1.3em", "text-anchor": "middle" }, text);
    }
    for (const { place, text } of this.figure.ticks) {
      const y = this.y(place);
      this.addToTicks("line", { x1: this.x(0), x2: this.x(AXIS_LENGTH), y1: y, y2: y });
      this.addToTicks("text", { x: this.x(0), y, dx: "-.5em", dy: ".35em", "text-anchor": "end" }, text);
    }
  }

  addToTicks(tag, attributes, text = "") {
    const element = withAttributes(document.createElementNS(this.plot.namespaceURI, tag), attributes);
    element.textContent = text;
    this.part(".ticks").append(element);
  }

  stopUnder(pointer) {
    const frame = this.part(".frame").getBoundingClientRect();
    const wanted = (AXIS_LENGTH * (pointer.clientX - frame.left)) / frame.width;
    const distances = this.curve.places.map((place) => Math.abs(place - wanted));
    return distances.indexOf(Math.min(...distances));
  }

  show(stop) {
    this.part(".reading").textContent = this.figure.readings[stop];
    this.part(".doubt-note").textContent = this.figure.doubts[stop];
    const place = this.curve.places[stop];
    const height = this.figure.values[stop];
    withAttributes(this.part(".cursor"), { x1: place, x2: place });
    const visibility = isInView(place) && isInView(height) ? "visible" : "hidden";
    withAttributes(this.part("circle"), { cx: this.x(place), cy: this.y(height), visibility });
  }
}

function showCurve(slider, curve) {
  const range = slider.querySelector("input");
  const panels = curve.panels.map((figure) => new Panel(curve, figure, moveTo));

  function moveTo(stop) {
    range.value = stop;
    range.setAttribute("aria-valuetext", curve.texts[stop]);
    slider.querySelector(".position code").textContent = curve.texts[stop];
    slider.querySelector(".position small").textContent = curve.remarks[stop];
    for (const panel of panels) panel.show(stop);
  }

  const buttons = curve.buttons.map(({ name, stop }) => {
    const button = document.createElement("button");
    button.textContent = name;
    button.addEventListener("click", () => moveTo(stop));
    return button;
  });
  slider.querySelector(".named-stops").replaceChildren(...buttons);
  slider.querySelector(".panels").replaceChildren(...panels.map((panel) => panel.element));
  // After a click on a chart, the arrow keys go on from there.
  slider.querySelector(".panels").onclick = () => range.focus({ preventScroll: true });
  range.max = curve.places.length - 1;
  range.oninput = () => moveTo(range.valueAsNumber);
  moveTo(curve.start);
  slider.hidden = false;
}

async function showChosenCurve(slider) {
  const option = slider.querySelector("select").selectedOptions[0];
  const curve = JSON.parse(await (await unpacked(option)).text());
  if (option.selected) showCurve(slider, curve); // another may have been chosen meanwhile
}

for (const slider of document.querySelectorAll(".slider")) {
  slider.querySelector("select").addEventListener("change", () => showChosenCurve(slider));
  showChosenCurve(slider);
}
