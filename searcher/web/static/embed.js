// A search box for any page: <script src="https://search.example.org/embed.js" defer></script>
// Crawled text only ever becomes text nodes, and nothing here needs 'unsafe-inline'.
(() => {
  const script = document.currentScript;
  const home = new URL(".", script.src);
  const { placeholder = "Search", filter = "", target } = script.dataset;

  const STYLE = `
    :host { display: block; max-width: 36rem; }
    * { box-sizing: border-box; }
    form { position: relative; margin: 0; font: 1rem/1.4 system-ui, sans-serif; text-align: start; }
    input, .panel { width: 100%; border: 1px solid #8a9099; border-radius: .6em;
      background: Canvas; color: CanvasText; }
    input { padding: .55em .8em; font: inherit; }
    .panel { position: absolute; z-index: 1000; min-width: min(24em, 90vw); margin-top: .3em;
      overflow: hidden; border-color: #8886; box-shadow: 0 .5em 1.5em #0003; }
    [role=listbox] { max-height: 70vh; overflow-y: auto; }
    a, p { display: block; margin: 0; padding: .55em .8em; color: inherit; text-decoration: none;
      overflow-wrap: anywhere; }
    a + a { border-top: 1px solid #8883; }
    a:hover, a[aria-selected=true] { background: #8882; }
    a[aria-selected=true] { box-shadow: inset 3px 0 #d08a34; }
    b { display: block; font-weight: 600; }
    small { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2;
      overflow: hidden; font-size: .85em; }
    mark { border-radius: .2em; background: #f5b94244; color: inherit; font-weight: 600; }
    p:empty { display: none; }`;

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  const input = element("input", {
    type: "search", role: "combobox", placeholder, ariaLabel: placeholder, ariaExpanded: false,
    ariaAutoComplete: "list", autocomplete: "off", spellcheck: false, dir: "auto",
  });
  const list = element("div", { id: "results", role: "listbox", ariaLabel: "Results" });
  const note = element("p", { role: "status" });
  const panel = element("div", { className: "panel", hidden: true }, list, note);
  const form = element("form", { role: "search" }, input, panel);
  input.setAttribute("aria-controls", list.id);

  const whole = (query) => `${filter} ${query}`.trim();
  const fullPage = () => new URL(`?${new URLSearchParams({ q: whole(input.value) })}`, home);
  let chosen = -1;
  let pending;

  function snippet({ snippet: text, highlights }) {
    const letters = Array.from(text); // highlights count code points
    const pieces = [];
    let at = 0;
    for (const [start, end] of highlights.filter(([start, end]) => end > start)) {
      pieces.push(letters.slice(at, start).join(""));
      pieces.push(element("mark", {}, letters.slice(Math.max(at, start), end).join("")));
      at = Math.max(at, end);
    }
    return element("small", { dir: "auto" }, ...pieces, letters.slice(at).join(""));
  }

  function link(hit) {
    const section = hit.fragment && `#${hit.fragment}`;
    const copy = new URL(`cached?${new URLSearchParams({ url: hit.url })}`, home);
    const href = /^https?:\/\//.test(hit.url) ? hit.url + section : copy;
    return element("a", { href }, element("b", { dir: "auto" }, hit.title || hit.url), snippet(hit));
  }

  function show(links, message = "") {
    for (const [number, option] of links.entries()) {
      Object.assign(option, { id: `result-${number}`, role: "option", tabIndex: -1 });
    }
    list.replaceChildren(...links);
    list.hidden = !links.length;
    note.textContent = message;
    panel.hidden = !(links.length || message);
    input.ariaExpanded = !list.hidden;
    choose(-1);
  }

  function choose(number) {
    chosen = number;
    for (const [at, option] of [...list.children].entries()) option.ariaSelected = at === number;
    list.children[number]?.scrollIntoView({ block: "nearest" });
    if (number < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[number].id);
  }

  async function ask(q, signal) {
    const address = new URL(`api/search?${new URLSearchParams({ q, limit: 5, log: false })}`, home);
    const answer = await (await fetch(address, { signal, credentials: "omit" })).json();
    if (answer.error) throw new RangeError(answer.error);
    return answer;
  }

  async function update() {
    pending?.abort();
    const { signal } = (pending = new AbortController());
    if (!input.value.trim()) return show([]);
    await new Promise((resolve) => setTimeout(resolve, 100)); // for the next key
    try {
      const query = whole(input.value);
      let found = await ask(query, signal);
      // The last word may be unfinished, or misspelt.
      if ((!found.total || found.suggestion) && /[\p{L}\p{N}]{2}$/u.test(query)) {
        const begun = await ask(`${query}*`, signal);
        if (begun.total) found = begun;
      }
      if (!found.total && found.suggestion) found = await ask(found.suggestion, signal);
      const all = element("a", { href: fullPage() }, "All results");
      if (found.total) show([...found.hits.map(link), all]);
      else show([], `No results for “${input.value}”`);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof RangeError) return show([], error.message);
      console.warn(`Firkin: is ${home} up, with ${location.origin} in SERVE_EMBED_ORIGINS?`);
      show([], "Press Enter to search.");
    }
  }

  function close() {
    pending?.abort();
    show([]);
  }

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", close);
  panel.addEventListener("mousedown", (event) => event.preventDefault()); // or the input would blur
  list.addEventListener("click", () => setTimeout(close));
  input.addEventListener("keydown", (event) => {
    event.stopPropagation(); // the page's own shortcuts cannot see that this is a text field
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = list.children.length + 1;
    if (event.isComposing || panel.hidden) return;
    if (step) choose(((chosen + 1 + step + stops) % stops) - 1);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.value.trim()) location.assign(list.children[chosen]?.href ?? fullPage());
    close();
  });

  const box = element("div", { className: "firkin-search" });
  const shadow = box.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(form);

  function place() {
    const holder = target && document.querySelector(target);
    if (holder) holder.append(box);
    else if (document.body.contains(script)) script.after(box);
    else document.body.prepend(box);
  }
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", place);
  else place();
})();
