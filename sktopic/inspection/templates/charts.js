// The charts, drawn as SVG at the size of their box so that text stays legible on any screen.

const MAX_BANDS = 20;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, size) {
  ruler.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

// The text, or as much of it as fits in `width`.
function fitted(text, width, size) {
  if (textWidth(text, size) <= width) return text;
  const letters = [...text].slice(0, 60);
  while (letters.length && textWidth(`${letters.join("")}…`, size) > width) letters.pop();
  return letters.length > 2 ? `${letters.join("").trimEnd()}…` : "";
}

// Centred lines of text, of which the first is the topic's number.
const captions = (lines, x, y, size) => lines.map((line, i) => svg("text", {
  class: i ? "" : "number", x, y: y + 1.2 * size * (i - (lines.length - 1) / 2), style: { "font-size": `${size}px` },
}, line));

function drawIn(box, label, draw) {
  if (!box?.clientWidth) return;
  box.replaceChildren(svg("svg", { role: "group", "aria-label": label }, ...draw(box.clientWidth, box.clientHeight)));
}

// The list of topics is the keyboard's way to the same links, so these are not tab stops.
function topicShape(topic, describe, ...children) {
  const pointermove = (event) => showTooltip(event.clientX, event.clientY, topicName(topic), describe(event));
  const on = { pointermove, pointerleave: hideTooltip };
  return svg("a", { ...linkTo(topic), tabindex: -1, "aria-label": topicName(topic), on }, ...children);
}

// Nudge circles apart until none overlaps another or the edge.
function separate(circles, width, height) {
  for (let round = 0, moved = true; moved && round < 300; round++) {
    moved = false;
    for (const circle of circles) {
      circle.x = Math.max(circle.r, Math.min(width - circle.r, circle.x));
      circle.y = Math.max(circle.r, Math.min(height - circle.r, circle.y));
    }
    circles.forEach((a, i) => {
      for (let j = 0; j < i; j++) {
        const b = circles[j];
        // The offsets part circles that start on the same spot.
        const dx = a.x - b.x + 1e-3 * Math.cos(i), dy = a.y - b.y + 1e-3 * Math.sin(i);
        const distance = Math.sqrt(dx * dx + dy * dy), overlap = a.r + b.r + 3 - distance;
        if (overlap < 0.2) continue;
        const push = overlap / distance / 2;
        a.x += dx * push; a.y += dy * push; b.x -= dx * push; b.y -= dy * push;
        moved = true;
      }
    });
  }
}

function drawMap() {
  drawIn($("map"), "Topic map", (width, height) => {
    const widest = 0.24 * Math.min(width, height) / Math.sqrt(largest(topics.map((topic) => topic.share)));
    const scale = Math.min(widest, Math.sqrt(0.42 * width * height / Math.PI));
    const circles = topics.map((topic) => ({
      topic,
      x: width * (0.5 + 0.42 * topic.x),
      y: height * (0.5 + 0.42 * topic.y),
      r: Math.max(Math.min(8, scale / Math.sqrt(topics.length)), scale * Math.sqrt(topic.share)),
    }));
    separate(circles, width, height);
    return circles.map(({ topic, x, y, r }) => {
      const size = Math.min(r, r > 44 ? 12 : 10.5);
      const words = topic.label.split(", ").filter((word) => textWidth(word, size) < 1.8 * r).slice(0, r > 36 ? 2 : r > 19 ? 1 : 0);
      return topicShape(topic, () => `${percent(topic.share)} of the text`,
        svg("circle", { class: "shape", cx: x, cy: y, r }),
        r > 6 && captions([topic.number, ...words], x, y, size));
    });
  });
}

// A treemap: split the topics into two halves of about equal share, across the longer side.
function tiles(items, x, y, width, height) {
  if (items.length === 1) return [{ topic: items[0], x, y, width, height }];
  const total = sum(items.map((topic) => topic.share));
  let cut = 1, first = items[0].share;
  while (cut < items.length - 1 && first + items[cut].share / 2 < total / 2) first += items[cut++].share;
  const part = total ? first / total : 0.5, [a, b] = [items.slice(0, cut), items.slice(cut)];
  return width > 1.5 * height
    ? [...tiles(a, x, y, width * part, height), ...tiles(b, x + width * part, y, width * (1 - part), height)]
    : [...tiles(a, x, y, width, height * part), ...tiles(b, x, y + height * part, width, height * (1 - part))];
}

function drawSizes() {
  drawIn($("sizes"), "Topic sizes", (...size) =>
    tiles(sortedBy(topics, (topic) => -topic.share), 0, 0, ...size).map(({ topic, x, y, width, height }) => {
      const words = topic.label.split(", ").map((word) => fitted(word, width - 10, 12)).filter(Boolean);
      const lines = [topic.number, ...words, percent(topic.share)].slice(0, width > 18 ? Math.max(0, (height - 4) / 15) : 0);
      return topicShape(topic, () => `${percent(topic.share)} of the text`,
        svg("rect", { class: "shape", x: x + 1, y: y + 1, width: Math.max(0, width - 2), height: Math.max(0, height - 2), rx: 5 }),
        captions(lines, x + width / 2, y + height / 2, 12));
    }));
}

function spread(from, to) {
  const { positions } = timeline, span = positions.at(-1) - positions[0];
  return positions.map((position) => from + (to - from) * (position - positions[0]) / span);
}

// Curves that are level at each period, so that they never overshoot the data and bands never cross.
const curve = (xs, ys) => xs.map((x, t) => {
  if (!t) return `${x},${ys[t]}`;
  const third = (x - xs[t - 1]) / 3;
  return `C${xs[t - 1] + third},${ys[t - 1]} ${x - third},${ys[t]} ${x},${ys[t]}`;
}).join("");
const straight = (xs, ys) => xs.map((x, t) => `${x},${ys[t]}`).join("L");
const area = (join, xs, upper, lower) => `M${join(xs, upper)}L${join([...xs].reverse(), [...lower].reverse())}Z`;

// Axes for shares up to `top`, with the pixel of each period and of a share.
function timeFrame(width, height, top) {
  const left = 38, bottom = height - 22, xs = spread(left, width - 2);
  const y = (share) => bottom - (bottom - 6) * Math.min(1, share / top);
  const step = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25].find((size) => top / size <= (top < 0.8 && height > 250 ? 8 : 5));
  const axes = [];
  for (let share = 0; share <= top + 1e-9; share += step) {
    axes.push(
      svg("line", { class: "grid", x1: left, x2: width, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${+(100 * share).toFixed(2)}%`));
  }
  const room = largest(timeline.labels.map((label) => textWidth(label, 11)));
  let last = -Infinity;
  xs.forEach((x, t) => {
    if (x - last < room + 22 || x + room / 2 > width + 14) return;
    last = x;
    axes.push(
      svg("line", { class: "grid", x1: x, x2: x, y1: bottom, y2: bottom + 5 }),
      svg("text", { x, y: height - 4, "text-anchor": "middle" }, timeline.labels[t]));
  });
  const periodAt = (offset) => xs.reduce((best, x, t) => (Math.abs(x - offset) < Math.abs(xs[best] - offset) ? t : best), 0);
  return { xs, y, axes, periodAt };
}

function drawStream() {
  const box = $("stream"), isAll = topics.length <= MAX_BANDS;
  if (box && !isAll) $("stream-note").textContent = `, for the ${MAX_BANDS} largest topics`;
  drawIn(box, "Topics over time", (width, height) => {
    const shown = sortedBy(topics, (topic) => -topic.share).slice(0, MAX_BANDS);
    const top = isAll ? 1 : largest(timeline.labels.map((_, t) => sum(shown.map((topic) => topic.trend.mean[t]))));
    const { xs, y, axes, periodAt } = timeFrame(width, height, top);
    let floor = xs.map(() => 0);
    // Early topics lie lowest, so the picture reads as one giving way to the next.
    return axes.concat(sortedBy(shown, meanTime).map((topic) => {
      const lower = floor.map(y), upper = (floor = floor.map((share, t) => share + topic.trend.mean[t])).map(y);
      const describe = (event) => {
        const t = periodAt(event.clientX - box.getBoundingClientRect().left);
        return `${percent(topic.trend.mean[t])} in ${timeline.labels[t]}`;
      };
      return topicShape(topic, describe,
        svg("path", { class: "shape", d: area(curve, xs, upper, lower) }), bandLabel(topic, xs, upper, lower));
    }));
  });
}

// The longest form of a band's name that fits inside it, where the band has most room.
function bandLabel(topic, xs, upper, lower) {
  const at = (ys, x) => {
    const t = Math.max(1, xs.findIndex((other) => other >= x));
    return ys[t - 1] + (ys[t] - ys[t - 1]) * (x - xs[t - 1]) / (xs[t] - xs[t - 1]);
  };
  const samples = Array.from({ length: (xs.at(-1) - xs[0]) / 4 }, (_, i) => xs[0] + 4 * i);
  const tops = samples.map((x) => at(upper, x)), bottoms = samples.map((x) => at(lower, x));
  const words = topic.label.split(", ");
  for (let n = Math.min(2, words.length); n >= 0; n--) {
    const text = `${topic.number} ${words.slice(0, n).join(", ")}`, length = Math.ceil(textWidth(text, 11) / 4) + 2;
    let best = { room: 11 };
    for (let i = 0; i + length < samples.length; i++) {
      const top = Math.max(...tops.slice(i, i + length)), room = Math.min(...bottoms.slice(i, i + length)) - top;
      if (room > best.room) best = { room, x: samples[i] + 2 * length, y: top + room / 2 };
    }
    if (best.x) return svg("text", { x: best.x, y: best.y }, svg("tspan", { class: "number" }, topic.number), text.slice(text.indexOf(" ")));
  }
}

function drawTrend(topic) {
  const box = $("trend");
  drawIn(box, `Share of topic ${topic.number} over time`, (width, height) => {
    const { mean, low, high } = topic.trend;
    const top = Math.max(0.001, Math.min(1, largest(high), 1.3 * largest(mean)));
    const { xs, y, axes, periodAt } = timeFrame(width, height, top);
    const dot = svg("circle", { class: "dot", r: 0 });
    let current = mean.indexOf(largest(mean));
    const point = (t) => {
      current = Math.max(0, Math.min(xs.length - 1, t));
      fill(dot, { cx: xs[current], cy: y(mean[current]), r: 5 }, []);
      const corner = box.getBoundingClientRect();
      showTooltip(corner.left + xs[current], corner.top + y(mean[current]), `${timeline.labels[current]}: ${percent(mean[current])}`,
        `${percent(low[current])} to ${percent(high[current])}, from ${counted(timeline.documents[current], "document")}`);
    };
    box.onpointermove = box.onpointerdown = (event) => point(periodAt(event.clientX - box.getBoundingClientRect().left));
    box.onpointerleave = box.onblur = () => { dot.setAttribute("r", 0); hideTooltip(); };
    box.onkeydown = ({ key }) => {
      if (key === "ArrowLeft" || key === "ArrowRight") point(current + (key === "ArrowLeft" ? -1 : 1));
    };
    return [
      ...axes,
      svg("path", { class: "band", d: area(straight, xs, high.map(y), low.map(y)) }),
      svg("line", { class: "average", x1: xs[0], x2: width, y1: y(topic.share), y2: y(topic.share) }),
      svg("path", { class: "line", d: `M${straight(xs, mean.map(y))}` }),
      dot,
    ];
  });
}

function sparkline({ trend: { mean } }) {
  const xs = spread(0, 48), top = largest(mean) || 1, ys = mean.map((share) => 15 - 14 * share / top);
  return svg("svg", { class: "spark", "aria-hidden": true },
    svg("path", { class: "band", d: area(straight, xs, ys, xs.map(() => 15)) }),
    svg("path", { class: "line", d: `M${straight(xs, ys)}` }));
}
