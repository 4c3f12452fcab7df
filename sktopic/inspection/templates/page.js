// The page's state (the selected topic, the order of the list, the search) and what changes it.

const ORDERS = {
  share: (topic) => -topic.share,
  number: (topic) => topic.number,
  coherence: (topic) => -topic.coherence,
  time: meanTime,
};
const listed = () => sortedBy(topics, ORDERS[$("order").value]);
const linkedTopic = () => topics[/^#topic-(\d+)$/.exec(location.hash)?.[1]];
const selectedRow = () => $("topic-list").querySelector(`[data-topic="${selected.number}"]`);
let selected = linkedTopic() ?? listed()[0];

function markSelected() {
  for (const link of document.querySelectorAll("#overview [data-topic], #topic-list [data-topic]")) {
    const isSelected = +link.dataset.topic === selected.number;
    link.setAttribute("aria-current", isSelected);
    // The list is one tab stop however long it is; arrow keys move within it.
    if (link.closest("#topic-list")) link.tabIndex = isSelected ? 0 : -1;
  }
}

function showList() {
  $("topic-list").replaceChildren(...listed().map((topic) => html("li", {}, topicRow(topic, timeline && sparkline(topic)))));
  markSelected();
}

function drawCharts() {
  drawMap();
  drawSizes();
  drawStream();
  drawTrend(selected);
  markSelected();
}

function runSearch() {
  const typed = $("search").value.trim(), wasSearching = !$("results").hidden;
  $("results").hidden = !typed;
  $("overview").hidden = $("detail").hidden = !!typed;
  if (typed) showResults(typed);
  else if (wasSearching) drawCharts();
}

function searchFor(text) {
  // An entry in the history lets the browser's Back button return to the topic.
  if (text) history.pushState(null, "", "#search");
  $("search").value = text;
  runSearch();
  if (text) {
    scrollTo(0, 0);
    $("clear").focus({ preventScroll: true });
  }
}

function select(topic) {
  selected = topic;
  hideTooltip();
  searchFor("");
  showTopic(topic);
  markSelected();
  const list = $("topic-list"), row = selectedRow();
  list.scrollTop = Math.max(row.offsetTop + row.offsetHeight - list.clientHeight + 6, Math.min(list.scrollTop, row.offsetTop - 6));
}

function revealDetail() {
  const { top } = $("detail").getBoundingClientRect();
  const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
  if (top < 0 || top > 0.55 * innerHeight) $("detail").scrollIntoView({ behavior });
}

function step(by) {
  const order = listed();
  select(order.at((order.indexOf(selected) + by) % order.length));
  history.replaceState(null, "", `#topic-${selected.number}`);
}

function leaveSearch() {
  searchFor("");
  $("search").focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-topic]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.getAttribute("href"));
  select(topics[link.dataset.topic]);
  // A click by keyboard has no count. After a pointer's, arrow keys carry on in the list.
  if (!event.detail || !link.closest("#topic-list")) $("detail").focus({ preventScroll: true });
  revealDetail();
});
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && $("search").value) leaveSearch();
  if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
  }
});
$("topic-list").addEventListener("keydown", (event) => {
  const index = listed().indexOf(selected);
  const by = { ArrowDown: 1, ArrowUp: -1, Home: -index, End: -index - 1 }[event.key];
  if (by === undefined) return;
  event.preventDefault();
  step(by);
  selectedRow().focus({ preventScroll: true });
  if (getComputedStyle($("topics")).position === "sticky") revealDetail();
});
$("previous").addEventListener("click", () => step(-1));
$("next").addEventListener("click", () => step(1));
$("back").addEventListener("click", () => {
  $("topics").scrollIntoView();
  selectedRow().focus();
});
$("order").addEventListener("change", showList);
$("relevance").addEventListener("input", () => showTerms(selected));
$("search").addEventListener("input", runSearch);
$("clear").addEventListener("click", leaveSearch);
addEventListener("popstate", () => select(linkedTopic() ?? selected));
addEventListener("scroll", hideTooltip);

document.documentElement.classList.add("ready");
showList();
select(selected);
drawCharts();
if (linkedTopic()) $("detail").scrollIntoView();

let drawnWidth = document.body.clientWidth;
new ResizeObserver(() => {
  if (drawnWidth !== (drawnWidth = document.body.clientWidth)) drawCharts();
}).observe(document.body);
