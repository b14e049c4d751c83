// Injected by watch.js. Replaces changed stylesheets in place, and reloads the page for any other changed file.

new EventSource("live-reload").addEventListener("message", ({ data }) => {
  const changedNames = JSON.parse(data);
  if (changedNames.some((name) => !name.endsWith(".css"))) return location.reload();
  for (const link of document.querySelectorAll("link[rel=stylesheet]")) {
    const name = new URL(link.href).pathname.slice(1);
    if (changedNames.includes(name)) link.href = `${name}?${Date.now()}`;
  }
});
