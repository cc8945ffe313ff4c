import type { Checker, Finding } from "../shared/findings.js";

type Security = { privileged?: boolean; runAsNonRoot?: boolean; runAsUser?: number };
type Container = {
  name?: string;
  image?: string;
  resources?: { limits?: { memory?: unknown } };
  securityContext?: Security;
};
interface Pod {
  containers?: Container[];
  initContainers?: Container[];
  ephemeralContainers?: Container[];
  volumes?: { hostPath?: unknown }[];
  hostNetwork?: boolean;
  hostPID?: boolean;
  hostIPC?: boolean;
  securityContext?: Security;
  template?: { spec?: Pod };
  jobTemplate?: { spec?: Pod };
}

type Manifest = { kind?: string; metadata?: { name?: string }; spec?: Pod; template?: { spec?: Pod } };

const listOf = <T>(items: T[] | undefined) => (Array.isArray(items) ? items.filter(Boolean) : []);

function risksOf(spec: Pod | undefined): string[] {
  const inner = spec?.jobTemplate?.spec ?? spec?.template?.spec;
  if (inner || !spec) return inner ? risksOf(inner) : [];
  const ofContainers = [spec.containers, spec.initContainers, spec.ephemeralContainers]
    .flatMap(listOf)
    .flatMap(({ name, image, resources, securityContext }) => {
      const { privileged, runAsNonRoot, runAsUser } = { ...spec.securityContext, ...securityContext };
      return [
        privileged && `${name} is privileged.`,
        !runAsNonRoot && !runAsUser && `${name} may run as root.`,
        !/@|:(?!latest$)[^/]+$/.test(`${image}`) && `${name} has an image with no fixed tag.`,
        !resources?.limits?.memory && `${name} has no memory limit.`,
      ];
    });
  const sharesHost =
    spec.hostNetwork || spec.hostPID || spec.hostIPC || listOf(spec.volumes).some(({ hostPath }) => hostPath);
  return [sharesHost && "It shares the node's network, processes or files.", ...ofContainers].filter(
    (risk) => typeof risk === "string",
  );
}

export const kubernetes: Checker = {
  fits: /\.(?:ya?ml|json)$/i,
  async check({ text }) {
    if (!/\bapiVersion["']?\s*:/.test(text) || !/\bkind["']?\s*:/.test(text)) return undefined;
    if (/^\s*\{\{|: \{\{/m.test(text)) throw new Error("It is a template. Render it first.");
    const { LineCounter, parseAllDocuments } = await import("yaml");
    const lineCounter = new LineCounter();
    // Kubernetes reads YAML 1.1, which has merge keys, and in which "no" is false.
    const options = { lineCounter, prettyErrors: false, version: "1.1" } as const;
    const results = Array.from(parseAllDocuments(text.replace(/\r\n?/g, "\n"), options), (document) => {
      const [error] = document.errors;
      if (error) return [{ line: lineCounter.linePos(error.pos[0]).line, message: error.message }];
      const { line } = lineCounter.linePos(document.contents?.range[0] ?? 0);
      const content = document.toJS();
      const manifests = listOf<Manifest>([content?.items ?? content].flat()).filter(
        ({ kind, spec }) => kind || spec,
      );
      if (!manifests.length) return undefined;
      return manifests.flatMap(({ kind, metadata, spec, template }): Finding[] =>
        risksOf(spec ?? template?.spec).map((risk) => ({
          line,
          message: `${kind} ${metadata?.name}: ${risk}`,
        })),
      );
    });
    return results.some(Boolean) ? results.flatMap((findings) => findings ?? []) : undefined;
  },
};
