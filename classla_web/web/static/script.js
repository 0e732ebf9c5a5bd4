// Every page works without this. It adds progress and cancelling, lines that open in place, keys, and copying.
"use strict";

const bar = document.getElementById("status");
const box = document.getElementById("q");
const filters = document.querySelector(".filters");
let cancel = null;

function showStatus(text, onCancel = null) {
  cancel = onCancel;
  bar.querySelector("span").textContent = text;
  bar.querySelector("button").textContent = onCancel ? "Cancel" : "Close";
  bar.classList.toggle("working", Boolean(onCancel));
  bar.hidden = false;
}

function hideStatus() {
  cancel = null;
  bar.hidden = true;
}

// The server kills a query whose connection is closed.
function dismiss() {
  cancel?.();
  hideStatus();
}

const awaitPage = () => showStatus("Working…", () => window.stop());

async function load(url, use) {
  const controller = new AbortController();
  showStatus("Working…", () => controller.abort());
  try {
    await use(await fetch(url, { signal: controller.signal }));
    if (cancel) hideStatus();
  } catch (error) {
    if (!controller.signal.aborted) showStatus("The server does not answer. Is it still running?");
  }
}

async function save(response) {
  if (!response.ok) {
    const isJson = response.headers.get("Content-Type") === "application/json";
    return showStatus(isJson ? (await response.json()).error : await response.text());
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function closeLine(item) {
  item.querySelector("article")?.remove();
  item.querySelector(".line").setAttribute("aria-expanded", "false");
}

function openLine(item, url) {
  load(url, async (response) => {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const passage = page.getElementById("passage");
    if (!passage) return showStatus(page.querySelector("[role=alert]").textContent);
    const hadFocus = item.contains(document.activeElement);
    closeLine(item);
    passage.removeAttribute("id");
    item.append(passage);
    item.querySelector(".line").setAttribute("aria-expanded", "true");
    if (hadFocus) item.querySelector(".line").focus({ preventScroll: true });
    enhance(passage);
    item.scrollIntoView({ block: "nearest" });
  });
}

async function copy(button) {
  const source = button.dataset.copy && button.closest("article, section").querySelector(button.dataset.copy);
  await navigator.clipboard.writeText(source ? source.textContent.trim() : location.href);
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
}

function enhance(root) {
  // Browsers give the clipboard only to localhost and HTTPS.
  for (const button of root.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
  for (const drawing of root.querySelectorAll(".drawing")) {
    const hit = drawing.querySelectorAll(".word")[drawing.dataset.hit];
    hit?.classList.add("hit");
    drawing.firstElementChild.scrollLeft = (hit?.getAttribute("x") ?? 0) - drawing.clientWidth / 2;
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (filters && !filters.contains(event.target) && !event.target.closest("form")) filters.open = false;
  if (event.target.closest("#status button")) return dismiss();
  if (event.target.matches("[data-copy]")) return copy(event.target);
  if (!link || link.target || link.hash || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const item = link.closest(".lines > li");
  if (link.hasAttribute("download")) {
    load(link.href, save);
  } else if (link.matches(".line")) {
    const isSelecting = event.detail && !getSelection().isCollapsed;
    if (!isSelecting) item.querySelector("article") ? closeLine(item) : openLine(item, link.href);
  } else if (item && link.matches("[data-inline]")) {
    openLine(item, link.href);
  } else {
    return awaitPage();
  }
  event.preventDefault();
});

document.addEventListener("submit", awaitPage);

// A URL to cite holds only what was chosen.
document.querySelector("form")?.addEventListener("formdata", ({ target: form, formData }) => {
  const isNewQuery = box && box.value !== box.defaultValue;
  for (const field of form.querySelectorAll("[name]")) {
    const isStale = isNewQuery && field.closest("#of-query");
    if (isStale || !field.value.trim() || field.value === field.dataset.default) formData.delete(field.name);
  }
});

function moveFocus(step) {
  const rows = [...document.querySelectorAll(".line, tbody th a")].filter((row) => row.checkVisibility?.() ?? true);
  const current = document.activeElement.closest(".lines > li")?.querySelector(".line") ?? document.activeElement;
  rows[Math.max(rows.indexOf(current) + step, 0)]?.focus();
}

// By the key's position too, so that they work on a Cyrillic layout.
const KEYS = {
  "/": () => box?.select() || box?.focus(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  n: () => document.querySelector("a[rel=next]")?.click(),
  p: () => document.querySelector("a[rel=prev]")?.click(),
};

document.addEventListener("keydown", (event) => {
  const item = event.target.closest(".lines > li");
  if (event.key === "Escape") {
    if (!bar.hidden) return dismiss();
    if (filters?.open) {
      filters.open = false;
      filters.querySelector("summary").focus();
    } else if (item) {
      closeLine(item);
      item.querySelector(".line").focus();
    } else if (event.target === box) {
      box.blur();
    }
  } else if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.target.matches("input, select")) {
    const key = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "").toLowerCase();
    if (!Object.hasOwn(KEYS, key)) return;
    event.preventDefault();
    KEYS[key]();
  }
});

window.addEventListener("pageshow", (event) => event.persisted && hideStatus()); // after Back
if (box?.dataset.fault) {
  const fault = [...box.value].slice(0, box.dataset.fault).join("").length; // in UTF-16
  box.setSelectionRange(fault, fault);
}
enhance(document);
