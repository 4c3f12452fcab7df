// The panels that describe the selected topic.

const MAX_GROUPS = 10;

// Fill a list, and hide its card when there is nothing to put in it.
function fillCard(id, items) {
  $(id).replaceChildren(...items);
  $(id).closest(".card").hidden = !items.length;
}

const termButton = (term) =>
  html("button", { type: "button", class: "term clip", title: `Find “${term.name}” in all topics`, on: { click: () => searchFor(term.name) } },
    termText(term));

const segment = (kind, from, to) => html("i", { class: kind, style: { left: percent(from), width: percent(to - from) } });

function showTerms(topic) {
  const weight = +$("relevance").value;
  $("relevance-value").textContent = `λ = ${weight.toFixed(1)}`;
  const rows = topic.terms.map(([index, probability, own]) => ({ term: terms[index], probability, own }));
  const relevance = ({ term, probability }) => Math.log(probability) - (1 - weight) * Math.log(term.frequency);
  const shown = sortedBy(rows, (row) => -relevance(row)).slice(0, data.termsShown);
  // Both bars are uses of the term. One very common term must not flatten all the others.
  const uses = ({ term, own }) => term.frequency * own;
  const top = Math.min(largest(shown.map(({ term }) => term.frequency)), 1.6 * largest(shown.map(uses))) || 1;
  $("terms").replaceChildren(...shown.map((row) => html("li", {},
    termButton(row.term),
    html("span", { class: "bar", title: `${percent(row.own, 0)} of its uses are in this topic` },
      segment(row.term.frequency > top ? "cut" : "", 0, Math.min(1, row.term.frequency / top)), segment("own", 0, uses(row) / top)),
    html("span", { class: "figure", title: "Share of the topic’s words" }, percent(row.probability, 2)))));
}

function showGroups({ groups: { mean, low, high } }) {
  const shown = sortedBy(mean.keys(), (g) => -low[g]).slice(0, MAX_GROUPS);
  const top = Math.min(largest(shown.map((g) => high[g])), 1.3 * largest(shown.map((g) => mean[g]))) || 1;
  fillCard("groups", sortedBy(shown, (g) => -mean[g]).map((g) => html("li", { title: counted(groups.documents[g], "document") },
    html("span", { class: "clip", dir: "auto" }, groups.labels[g]),
    html("span", { class: "bar" }, segment("own", 0, mean[g] / top), segment("interval", low[g] / top, Math.min(1, high[g] / top))),
    html("span", { class: "figure" }, percent(mean[g])))));
}

function showSnapshots({ snapshots, trend }) {
  const share = (t) => trend.mean[timeline.labels.indexOf(data.snapshots[t])];
  fillCard("snapshots", snapshots.map((indices, t) => html("div", {},
    html("h4", {}, data.snapshots[t], html("span", { class: "hint" }, `${percent(share(t))} of the text`)),
    html("ol", {}, indices.map((index) =>
      html("li", { class: t && !snapshots[t - 1].includes(index) ? "clip new" : "clip", title: terms[index].name }, termText(terms[index])))))));
}

function showTopic(topic) {
  $("detail").style.setProperty("--topic", topic.colour);
  $("topic-number").textContent = `Topic ${topic.number}`;
  $("topic-title").textContent = topic.label;
  const fact = (before, value, after) => html("span", {}, before, html("b", {}, value), after);
  $("topic-facts").replaceChildren(
    fact("", percent(topic.share), " of the text"),
    fact("main topic of ", topic.documents.toLocaleString("en"), topic.documents === 1 ? " document" : " documents"),
    fact("coherence ", topic.coherence.toFixed(2), ""));
  showTerms(topic);
  fillCard("entities", topic.entities.map((index) => html("li", {}, wikipediaLink(terms[index].name, termText(terms[index])))));
  fillCard("similar", topic.similar.map((number) => html("li", {}, topicRow(topics[number]))));
  fillCard("examples", topic.examples.map((example) => exampleCard(example, html("b", {}, `${percent(example.share, 0)} this topic`))));
  if (groups) showGroups(topic);
  if (data.snapshots) showSnapshots(topic);
  if (timeline) {
    const { mean } = topic.trend, peak = mean.indexOf(largest(mean));
    $("trend-note").textContent =
      `Peaks in ${timeline.labels[peak]} at ${percent(mean[peak])}. Shaded: 95% interval. Dashed: overall share.`;
    drawTrend(topic);
  }
}
