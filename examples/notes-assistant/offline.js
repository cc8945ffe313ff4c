// The service worker. The build puts `FILES`, the list of what it made, before this code.
const CACHE = "notes-app";

self.addEventListener("install", (event) =>
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(FILES))),
);

// A new version starts once the tabs of the old one are closed, so their files are no longer needed.
self.addEventListener("activate", (event) => {
  const wanted = FILES.map((file) => new URL(file, location.href).href);
  const dropOthers = async (cache) =>
    Promise.all((await cache.keys()).map((kept) => wanted.includes(kept.url) || cache.delete(kept)));
  event.waitUntil(caches.open(CACHE).then(dropOthers));
});

self.addEventListener("fetch", (event) => {
  if (event.request.method !== "GET" || !event.request.url.startsWith(self.registration.scope)) return;
  const kept = caches.match(event.request, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true });
  event.respondWith(kept.then((response) => response ?? fetch(event.request)));
});
