"use strict";
const SIDE = 350;
const byId = (id) => document.getElementById(id);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const shown = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 4 });

// Each row is [actual, predicted].
const withErrors = (errors) => errors.map((error, row) => [10 * (row + 1), 10 * (row + 1) + error]);
const ownRows = JSON.parse(byId("plot").dataset.rows);
const presets = [
  ...(ownRows.length ? [["Your rows", ownRows]] : []),
  ["A good fit", withErrors([3, -4, 2, -3, 5, -2, 4, -5, 0])],
  ["One outlier", withErrors([3, -4, 2, 45, 5, -2, 4, -5, 0])],
  ["A bias", withErrors([13, 9, 12, 10, 15, 11, 14, 8, 12])],
  ["Worse than the mean", withErrors([55, 30, 45, -15, 20, -40, -25, -50, -35])],
  ["Four houses", [[200, 210], [300, 280], [400, 400], [500, 470]]],
];

let rows, low, high, tick, asSquares = false;
const across = (value) => ((value - low) / (high - low)) * SIDE;
const down = (value) => SIDE - across(value);

function add(parent, name, attributes, text = "") {
  const element = document.createElementNS(byId("plot").namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function measure() {
  const errors = rows.map(([actual, predicted]) => actual - predicted);
  const squares = errors.map((error) => error * error);
  const centre = mean(rows.map(([actual]) => actual));
  const isConstant = rows.every(([actual]) => actual === rows[0][0]);
  const mse = mean(squares);
  return {
    mae: mean(errors.map(Math.abs)),
    mse,
    rmse: Math.sqrt(mse),
    r2: isConstant ? NaN : 1 - mse / mean(rows.map(([actual]) => (actual - centre) ** 2)),
    bias: mean(errors),
    largestShare: Math.max(...squares) / (mse * rows.length),
  };
}

function reading({ mae, rmse, r2, bias, largestShare }) {
  const percent = (share) => `${Math.round(100 * share)}%`;
  if (mae === 0) return "Every prediction is exact, so there is no error.";
  if (r2 < 0) return "R² is below 0: always guessing the mean would do better.";
  if (largestShare > 0.6 && rmse > 1.3 * mae) {
    return `One point makes ${percent(largestShare)} of the squared error, so RMSE is well above MAE.`;
  }
  if (Math.abs(bias) > 0.7 * rmse) {
    return `Predictions run ${shown(Math.abs(bias))} too ${bias > 0 ? "low" : "high"}; one shift would remove most of the error.`;
  }
  const explained = Number.isNaN(r2) ? "" : `, and explain ${percent(r2)} of the variation`;
  return `Predictions are off by ${shown(mae)} on average${explained}.`;
}

function draw() {
  byId("errors").replaceChildren();
  rows.forEach(([actual, predicted], row) => {
    const [x, y, rise] = [across(actual), down(predicted), down(actual) - down(predicted)];
    // A square lies away from the diagonal, where there is room for it.
    const width = x - rise < 0 || x - rise > SIDE ? rise : -rise;
    const shape = asSquares ? `v${rise}h${width}v${-rise}z` : `v${rise}`;
    add(byId("errors"), "path", { d: `M${x} ${y}${shape}` });
    const point = byId("points").children[row];
    point.setAttribute("cy", y);
    point.setAttribute("aria-valuenow", predicted);
  });
  const metrics = measure();
  for (const key of ["mae", "mse", "rmse", "r2"]) {
    byId(key).textContent = Number.isFinite(metrics[key]) ? shown(metrics[key]) : "n/a";
    byId(key).dataset.value = metrics[key];
  }
  byId("reading").textContent = reading(metrics);
}

// Values snap to a hundredth of a tick, which keeps them short.
function move(row, value) {
  const snapped = Number((Math.round((100 * value) / tick) * (tick / 100)).toPrecision(15));
  rows[row][1] = Math.min(high, Math.max(low, snapped));
  draw();
}

function addPoint([actual], row) {
  const point = add(byId("points"), "circle", {
    cx: across(actual), r: 6, tabindex: 0, role: "slider", "aria-orientation": "vertical",
    "aria-label": `Prediction for ${shown(actual)}`, "aria-valuemin": low, "aria-valuemax": high, "data-actual": actual,
  });
  point.addEventListener("pointerdown", (event) => point.setPointerCapture(event.pointerId));
  // Or else the page would scroll under the finger.
  point.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
  point.addEventListener("pointermove", (event) => {
    if (!point.hasPointerCapture(event.pointerId)) return;
    const { y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(point.getScreenCTM().inverse());
    move(row, high - (y / SIDE) * (high - low));
  });
  point.addEventListener("keydown", (event) => {
    const ticks = { ArrowUp: 0.1, ArrowDown: -0.1, PageUp: 1, PageDown: -1 }[event.key];
    if (!ticks) return;
    event.preventDefault();
    move(row, rows[row][1] + ticks * tick);
  });
}

// Both axes have one scale, so that a square is square.
function drawAxes() {
  const [least, most] = [Math.min(...rows.flat()), Math.max(...rows.flat())];
  const width = most - least || Math.abs(most) || 1;
  const power = 10 ** Math.floor(Math.log10(width / 5));
  tick = [1, 2, 5, 10].map((lead) => lead * power).find((step) => step >= width / 6);
  const [first, last] = [Math.floor(least / tick - 0.4), Math.ceil(most / tick + 0.4)];
  [low, high] = [first * tick, last * tick];
  byId("axes").replaceChildren();
  for (let index = 0; index <= last - first; index++) {
    const value = (first + index) * tick;
    const label = value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 5 });
    add(byId("axes"), "path", { d: `M${across(value)} 0V${SIDE}M0 ${down(value)}H${SIDE}` });
    add(byId("axes"), "text", { x: across(value), y: SIDE + 18 }, label);
    add(byId("axes"), "text", { x: -7, y: down(value) + 4, class: "left" }, label);
  }
}

function press(button) {
  for (const other of button.parentNode.children) other.setAttribute("aria-pressed", other === button);
}

for (const [name, preset] of presets) {
  const button = byId("presets").appendChild(document.createElement("button"));
  button.textContent = name;
  button.addEventListener("click", () => {
    press(button);
    rows = structuredClone(preset);
    drawAxes();
    byId("points").replaceChildren();
    rows.forEach(addPoint);
    draw();
  });
}
for (const button of [byId("as-lines"), byId("as-squares")]) {
  button.addEventListener("click", () => {
    press(button);
    asSquares = button.id === "as-squares";
    draw();
  });
}
byId("presets").firstChild.click();
