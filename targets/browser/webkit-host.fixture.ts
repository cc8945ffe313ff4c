// A browser made of WebKitGTK views, which `gjs` runs for webkit.fixture.ts. It reads one request from each
// line of its input, prints one answer for each, and ends when its input does.
// WebKit's own WebDriver will not do: its sessions keep nothing on disk, and run one script at a time.
import "gi://Gtk?version=3.0";
import "gi://WebKit2?version=4.1";

const { Gio, GLib, Gtk, WebKit2 } = imports.gi;
const { profile, proxy, features, isPrivate, quotaRatio } = JSON.parse(ARGV[0]);

Gio._promisify(Gio.DataInputStream.prototype, "read_line_async", "read_line_finish_utf8");
Gio._promisify(WebKit2.WebView.prototype, "call_async_javascript_function");
Gtk.init(null);

const storage = new WebKit2.WebsiteDataManager({
  ...(isPrivate
    ? { is_ephemeral: true }
    : { base_data_directory: `${profile}/data`, base_cache_directory: `${profile}/cache` }),
  ...(quotaRatio && { origin_storage_ratio: quotaRatio }),
});
storage.set_network_proxy_settings(
  WebKit2.NetworkProxyMode.CUSTOM,
  new WebKit2.NetworkProxySettings(proxy, ["127.0.0.1"]),
);
const context = new WebKit2.WebContext({ website_data_manager: storage });

const settings = new WebKit2.Settings({
  hardware_acceleration_policy: WebKit2.HardwareAccelerationPolicy.NEVER,
});
const known = WebKit2.Settings.get_all_features();
for (let index = 0; index < known.get_length(); index++) {
  const feature = known.get(index);
  if (features.includes(feature.get_identifier())) settings.set_feature_enabled(feature, true);
}

const views = new Map();

const loading = (view, start) =>
  new Promise((resolve, reject) => {
    const failed = view.connect("load-failed", (_view, _stage, _url, error) => reject(error));
    const changed = view.connect("load-changed", (_view, stage) => {
      if (stage !== WebKit2.LoadEvent.FINISHED) return;
      for (const listener of [failed, changed]) view.disconnect(listener);
      resolve();
    });
    start();
  });

const COMMANDS = {
  open({ tab, url }) {
    const view = new WebKit2.WebView({ web_context: context, settings });
    views.set(tab, view);
    new Gtk.Window({ child: view }).show_all();
    return loading(view, () => view.load_uri(url));
  },
  reload: ({ tab }) => loading(views.get(tab), () => views.get(tab).reload()),
  close({ tab }) {
    views.get(tab).get_parent().destroy();
    views.delete(tab);
  },
  evaluate: async ({ tab, body }) =>
    (await views.get(tab).call_async_javascript_function(body, -1, null, null, null, null)).to_string(),
};

async function answer(request) {
  try {
    print(JSON.stringify({ id: request.id, value: await COMMANDS[request.command](request) }));
  } catch (error) {
    print(JSON.stringify({ id: request.id, error: error.message }));
  }
}

const input = new Gio.DataInputStream({ base_stream: new Gio.UnixInputStream({ fd: 0 }) });
for (;;) {
  const [line] = await input.read_line_async(GLib.PRIORITY_DEFAULT, null);
  if (line === null) break;
  void answer(JSON.parse(line));
}
for (const tab of views.keys()) COMMANDS.close({ tab });
