// Every page works without this script. It keeps a page fresh, says when it cannot, and copies.

const PERIOD = 15_000;
const PATIENCE = 10_000;

async function refresh() {
  let isCutOff = true;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE) });
    if (response.status === 401) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const [shown, fresh] = [document, page].map((one) => one.getElementById("fresh"));
    if (fresh) {
      // Only this part is replaced, and it never holds a form.
      if (shown.innerHTML !== fresh.innerHTML) shown.replaceChildren(...fresh.childNodes);
      isCutOff = false;
    }
  } catch {
    // The notice says it.
  }
  document.getElementById("cut-off").hidden = !isCutOff;
  document.body.classList.toggle("is-cut-off", isCutOff);
}

if (document.getElementById("fresh")) {
  setInterval(() => document.hidden || refresh(), PERIOD);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  for (const event of ["online", "offline"]) addEventListener(event, refresh);
}

const copier = document.getElementById("copy");
if (copier) {
  copier.hidden = false;
  copier.addEventListener("click", () => {
    getSelection().selectAllChildren(document.querySelector(".copy"));
    // The newer navigator.clipboard needs HTTPS, which a farm's own Wi-Fi seldom has.
    if (document.execCommand("copy")) copier.textContent = copier.dataset.done;
  });
}
