// Puts the consultation where this script stands. It takes data-lang, data-accent, data-title and data-context (JSON).
(() => {
  const script = document.currentScript;
  const { lang = document.documentElement.lang, accent, title, context = "{}" } = script.dataset;
  const page = new URL("../ask", script.src);
  if (lang) page.searchParams.set("lang", lang);
  if (accent) page.searchParams.set("accent", accent);
  for (const [key, value] of Object.entries(JSON.parse(context))) {
    if (value !== null) page.searchParams.set(`context.${key}`, Array.isArray(value) ? value.join("|") || "-" : value);
  }
  const frame = document.createElement("iframe");
  frame.src = page;
  frame.title = title || document.title;
  frame.referrerPolicy = "origin";
  Object.assign(frame.style, { display: "block", width: "100%", height: "32rem", border: "0" });
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== page.origin) return;
    if (data.height) frame.style.height = `${Number(data.height)}px`;
    if (data.title && !title) frame.title = data.title;
    if (data.turned && frame.getBoundingClientRect().top < 0) frame.scrollIntoView();
  });
  script.after(frame);
})();
