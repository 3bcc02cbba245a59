// Completions, keys, votes and the way back to the owner's pages. The page works without any of it.

const form = document.querySelector("form[data-completions]");
const input = form?.elements.q;
const results = [...document.querySelectorAll(".hits > li")]
  .map((hit) => hit.querySelector("a"))
  .filter(Boolean);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function offerCompletions() {
  const list = element("ul", { id: "completions", role: "listbox", ariaLabel: "Completions" });
  let typed = input.value;
  let chosen = -1;
  let pending;

  function show(completions) {
    list.replaceChildren(
      ...completions.map((text, number) => {
        const known = text.toLowerCase().startsWith(typed.toLowerCase()) ? typed.length : 0;
        const rest = element(known ? "b" : "span", {}, text.slice(known));
        const properties = { id: `completion-${number}`, role: "option", dir: "auto" };
        return element("li", properties, text.slice(0, known), rest);
      }),
    );
    list.hidden = !completions.length;
    input.ariaExpanded = !list.hidden;
    choose(-1);
  }

  function choose(number) {
    chosen = number;
    for (const [at, option] of [...list.children].entries()) option.ariaSelected = at === number;
    if (number < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[number].id);
  }

  function close() {
    pending?.abort();
    show([]);
  }

  input.addEventListener("input", async () => {
    pending?.abort();
    pending = new AbortController();
    typed = input.value;
    try {
      const address = `${form.dataset.completions}?${new URLSearchParams({ q: typed })}`;
      const response = await fetch(address, { signal: pending.signal });
      show(response.ok ? (await response.json())[1] : []);
    } catch (error) {
      if (error.name !== "AbortError") show([]);
    }
  });

  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && !list.hidden) {
      pending?.abort();
      // What was typed is one more stop on the way round.
      const stops = list.children.length + 1;
      choose(((chosen + 1 + step + stops) % stops) - 1);
      input.value = list.children[chosen]?.textContent ?? typed;
    } else if (step > 0 && results.length) {
      results[0].focus();
    } else if (event.key === "Escape" && !list.hidden) {
      input.value = typed;
      close();
    } else return;
    event.preventDefault();
  });

  input.addEventListener("blur", close);
  form.addEventListener("submit", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the input would blur
  list.addEventListener("click", (event) => {
    input.value = event.target.closest("li")?.textContent ?? input.value;
    form.requestSubmit();
  });

  Object.assign(input, { role: "combobox", ariaAutoComplete: "list" });
  input.setAttribute("aria-controls", list.id);
  form.append(list);
  show([]);
}

function moveByKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (event.key === "/") {
    input.focus();
    input.select();
  } else if (step && results.length) {
    const hit = event.target.closest(".hits > li");
    const next = results.findIndex((link) => hit?.contains(link)) + step;
    // Past either end, the arrows scroll as usual.
    if (next < -1 || next >= results.length) return;
    (results[next] ?? input).focus();
    results[next]?.closest("li").scrollIntoView({ block: "nearest" });
  } else return;
  event.preventDefault();
}

async function vote(event) {
  const ballot = event.target;
  if (!ballot.matches(".vote")) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(ballot, event.submitter));
  ballot.closest("li").querySelector("a")?.focus({ preventScroll: true });
  ballot.replaceChildren();
  const sent = await fetch(ballot.action, { method: "POST", body, redirect: "manual" }).catch(
    () => null,
  );
  ballot.textContent = sent?.type === "opaqueredirect" ? "Thank you" : "The vote was not counted";
}

// The owner's cookie is sent under a secret prefix alone. Storage, unlike cookies, keeps to its port.
function returnToOwnersPages() {
  const [, site, prefix] = new URL("..", import.meta.url).href.match(/^(.*?)(\/~[0-9a-f]{32})?\/$/);
  const signedOut = document.querySelector("input[name=token]");
  if (prefix) localStorage.setItem(site, signedOut ? "" : prefix);
  else if (signedOut && localStorage.getItem(site)) {
    location.replace(site + localStorage.getItem(site) + location.href.slice(site.length));
  }
}

if (form) {
  offerCompletions();
  document.addEventListener("keydown", moveByKey);
  document.addEventListener("submit", vote);
}
returnToOwnersPages();
