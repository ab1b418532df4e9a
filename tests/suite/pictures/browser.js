// Uses a page as a person would, then replaces its body with what it saw, as JSON.
"use strict";

const seen = { errors: [] };
addEventListener("error", (event) => seen.errors.push(event.message ?? "a resource failed"), true);
addEventListener("securitypolicyviolation", (event) => seen.errors.push(event.blockedURI));

function usePage() {
  const one = (selector) => document.querySelector(selector);
  const count = (selector, test) =>
    [...document.querySelectorAll(selector)].filter((element) => test(getComputedStyle(element))).length;
  const arrows = () => count(".arrow", (style) => style.display !== "none");
  const bright = () => count(".node", (style) => style.opacity === "1");
  const enter = (selector, value) => {
    one(selector).value = value;
    one(selector).dispatchEvent(new Event("input"));
  };
  const point = (element, type, clientX, clientY) =>
    element.dispatchEvent(new PointerEvent(type, { bubbles: true, clientX, clientY }));
  const first = document.querySelectorAll(".node")[1];
  const place = () => first.getBoundingClientRect();

  seen.scripts = document.scripts.length;
  const holders = ["title", "h1", "dt", "dd", ".note", "h2", "h2 + p", "th", "td", ".plots text"];
  seen.texts = holders.map((selector) => one(selector).textContent.trim());
  seen.lastFact = one("dd:last-child").innerText;
  seen.arrowsAtFirst = arrows();
  seen.arrowsBySlider = [1e6, 1, 10].map((value) => (enter(".detail", value), arrows()));
  enter(".detail", 1e6);
  const queries = ["disk f", "<script>", "nothing", "state 5", ""];
  seen.brightBySearch = queries.map((query) => (enter(".search", query), bright()));

  point(first, "pointermove", 0, 0);
  seen.tip = one(".tip").hidden ? null : one(".tip").textContent;
  point(first, "click", 0, 0);
  seen.brightByClick = bright();

  const zoom = () => one(".model").getScreenCTM().a;
  const unzoomed = zoom();
  one(".in").click();
  seen.zoomed = Math.round((10 * zoom()) / unzoomed) / 10;
  const before = place();
  point(first, "pointerdown", 100, 100);
  point(first, "pointermove", 140, 125);
  point(first, "pointerup", 140, 125);
  seen.dragged = [place().x - before.x, place().y - before.y].map(Math.round);
}

addEventListener("load", () => {
  try {
    usePage();
  } catch (error) {
    seen.errors.push(String(error));
  }
  document.body.textContent = JSON.stringify(seen);
});
