// Search over the topics' labels, the terms and the example excerpts.

const MAX_RESULTS = 6;

// Case, accents and underscores do not count.
const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replaceAll("_", " ").toLowerCase();

// Each entry is [folded text, item], the most important items first.
let searchIndex;
const buildIndex = () => ({
  topics: topics.map((topic) => [fold(topicName(topic)), topic]),
  terms: sortedBy(terms, (term) => -term.frequency).map((term) => [fold(term.name), term]),
  examples: topics.flatMap((topic) => topic.examples.map((example) => {
    const titles = example.parts.map(([, , title]) => title ?? "");
    return [fold([example.parts.map(([text]) => text).join(""), ...titles].join("\n")), { topic, example }];
  })),
});

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// An exact match comes first, then a whole word, then a word's start: "war", "Cold War", "warfare", "toward".
function matching(entries, query) {
  const start = `(?:^|\\P{L})${literal(query)}`;
  const tests = [`^${literal(query)}$`, `${start}(?!\\p{L})`, start, ""].map((source) => new RegExp(source, "u"));
  const found = entries.filter(([text]) => text.includes(query));
  const ranked = found.map(([text, item]) => [tests.findIndex((test) => test.test(text)), item]);
  return sortedBy(ranked, ([rank]) => rank).map(([, item]) => item);
}

function termResult(term) {
  const split = term.split.map(([number, points]) => [topics[number], points / 100]);
  const rest = 1 - sum(split.map(([, share]) => share));
  return html("li", { class: "found-term" },
    html("div", {},
      html("b", {}, termText(term)),
      html("p", { class: "hint" }, counted(term.count, "use"), term.isEntity && [" · ", wikipediaLink(term.name, "Wikipedia")])),
    html("div", {},
      html("div", { class: "split" }, split.map(([topic, share]) => html("i", { style: { ...coloured(topic), width: percent(share) } }))),
      html("p", { class: "mentions" },
        split.map(([topic, share]) => topicLink(topic, percent(share, 0))),
        rest > 0.5 && html("span", { class: "hint" }, "Mostly general use, or spread over many topics."))));
}

function highlighter(typed) {
  const pattern = new RegExp(`(${literal(typed)})`, "i");
  return (text) => text.split(pattern).map((piece, i) => (i % 2 ? html("span", { class: "hit" }, piece) : piece));
}

function showResults(typed) {
  searchIndex ??= buildIndex();
  const query = fold(typed.replace(/^ENTITY\//, ""));
  const section = (name, entries, tag, kind, render) => {
    const found = matching(entries, query), list = html(tag, { class: kind }, found.slice(0, MAX_RESULTS).map(render));
    const more = html("button", { type: "button", class: "step more" }, "Show more");
    more.hidden = found.length <= MAX_RESULTS;
    more.onclick = () => {
      const shown = list.children.length;
      list.append(...found.slice(shown, shown + 4 * MAX_RESULTS).map(render));
      more.hidden = list.children.length === found.length;
      list.children[shown].querySelector("a")?.focus({ preventScroll: true });
    };
    return found.length ? [html("h3", {}, name, html("span", { class: "hint" }, found.length.toLocaleString("en"))), list, more] : [];
  };
  const sections = [
    ...section("Topics", searchIndex.topics, "ul", "topic-rows", (topic) => html("li", {}, topicRow(topic))),
    ...section("Terms, and the topics that use them", searchIndex.terms, "ul", "", termResult),
    ...section("Example documents", searchIndex.examples, "div", "examples",
      ({ topic, example }) => exampleCard(example, topicLink(topic), highlighter(typed))),
  ];
  $("results-title").textContent = `${sections.length ? "Results" : "Nothing found"} for “${typed}”`;
  $("found").replaceChildren(...(sections.length ? sections
    : [html("p", { class: "hint" }, "The report leaves out very common and very rare words. Try another word, or the start of one.")]));
}
