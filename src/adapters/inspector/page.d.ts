// The build bundles targets/web/inspector into this module, so that a Worker can serve the page with no files.
declare module "#inspector-page" {
  export const html: string;
  /** The Content-Security-Policy that allows just this page's script and style. */
  export const policy: string;
}
