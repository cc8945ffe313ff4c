// The service worker. The build puts `BUILD`, with its version and the list of its files, before this code.
const PREFIX = "notes-app";
const CACHE = `${PREFIX}-${BUILD.version}`;

self.addEventListener("install", (event) => {
  const requests = BUILD.files.map((file) => new Request(file, { cache: "no-cache" }));
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)));
});

// A new version starts once the tabs of the old one are closed, so their files are no longer needed.
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));

async function takeOver() {
  for (const name of await caches.keys()) {
    if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
  }
  await self.clients.claim();
}

self.addEventListener("fetch", (event) => {
  if (event.request.method !== "GET" || !event.request.url.startsWith(self.registration.scope)) return;
  const address = event.request.url.replace(/\/index\.html(?=$|[?#])/, "/");
  const kept = caches.match(address, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true });
  event.respondWith(kept.then((response) => response ?? fetch(event.request)));
});
