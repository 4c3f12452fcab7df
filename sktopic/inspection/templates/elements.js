// The report's data, and the small elements that every part is built from.
// Users' text only ever enters the page as a text node or an attribute's value, never as markup.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { timeline, groups } = data;
const topics = data.topics.map((topic, number) => ({ ...topic, number }));
const terms = data.terms.map(([name, entity, frequency, count, split]) => ({ name, isEntity: !!entity, frequency, count, split }));

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
const sortedBy = (items, key) => [...items].sort((a, b) => key(a) - key(b));
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const meanTime = ({ trend }) => sum(trend.mean.map((share, t) => share * timeline.positions[t])) / (sum(trend.mean) || 1);

function fill(node, { style = {}, on = {}, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  for (const [name, listener] of Object.entries(on)) node.addEventListener(name, listener);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const coloured = (topic) => ({ "--topic": topic.colour });
const linkTo = (topic) => ({ href: `#topic-${topic.number}`, "data-topic": topic.number, style: coloured(topic) });
const badge = (topic) => html("span", { class: "badge" }, topic.number);
const topicName = (topic) => `${topic.number} · ${topic.label}`;

function wikipediaLink(title, ...children) {
  const href = data.wikipedia + encodeURIComponent(title.replaceAll(" ", "_"));
  return html("a", { href, target: "_blank", rel: "noopener noreferrer", title: `${title} on Wikipedia` }, ...children);
}

const termText = (term) => html("span", { class: term.isEntity ? "entity" : "", dir: "auto" }, term.name);

function topicRow(topic, extra) {
  const others = topic.terms.slice(0, 12).map(([index]) => terms[index].name).filter((name) => !topic.label.includes(name));
  return html("a", { ...linkTo(topic), class: "topic-row", title: topic.label },
    badge(topic),
    html("b", { class: "clip" }, topic.label),
    html("span", { class: "figure" }, percent(topic.share)),
    html("span", { class: "hint clip" }, others.slice(0, 8).join(", ")),
    extra);
}

const topicLink = (topic, note) =>
  html("a", { ...linkTo(topic), class: "topic-link" },
    badge(topic), html("span", { class: "clip" }, topic.label), note && html("span", { class: "figure" }, note));

// An excerpt is a list of [text, kind, title] parts; `decorate` turns a part's text into nodes.
function exampleCard(example, heading, decorate = (text) => text) {
  const parts = example.parts.map(([written, kind, title]) => {
    const text = written.replace(/\s+/g, (space) => (space.includes("\n") ? "\n" : " "));
    if (kind === "entity") return wikipediaLink(title, html("mark", { class: "entity" }, decorate(text)));
    if (kind === "name") return html("mark", { class: "unlinked", title: "A name with no known article" }, decorate(text));
    return html(kind === "word" ? "b" : "span", {}, decorate(text));
  });
  return html("article", { class: "example" },
    html("header", { class: "hint" }, heading, example.notes.map((note) => html("span", {}, note))),
    html("p", { dir: "auto" }, parts));
}

function showTooltip(x, y, heading, text) {
  const tooltip = $("tooltip");
  tooltip.replaceChildren(html("b", {}, heading), text);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(6, Math.min(x - width / 2, document.documentElement.clientWidth - width - 6))}px`;
  tooltip.style.top = `${y > height + 20 ? y - height - 14 : y + 22}px`;
}
const hideTooltip = () => { $("tooltip").hidden = true; };
