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
  volumes?: { hostPath?: unknown }[];
  hostNetwork?: boolean;
  hostPID?: boolean;
  securityContext?: Security;
  template?: { spec?: Pod };
  jobTemplate?: { spec?: Pod };
}

const listOf = <T>(items: T[] | undefined) => (Array.isArray(items) ? items.filter(Boolean) : []);

function risksOf(spec: Pod | undefined): string[] {
  const inner = spec?.jobTemplate?.spec ?? spec?.template?.spec;
  if (inner || !spec) return inner ? risksOf(inner) : [];
  const ofContainers = [...listOf(spec.containers), ...listOf(spec.initContainers)].flatMap(
    ({ name, image, resources, securityContext }) => {
      const { privileged, runAsNonRoot, runAsUser } = { ...spec.securityContext, ...securityContext };
      return [
        privileged && `${name} is privileged.`,
        !runAsNonRoot && !runAsUser && `${name} may run as root.`,
        !/@|:(?!latest$)[^/]+$/.test(`${image}`) && `${name} has an image with no fixed tag.`,
        !resources?.limits?.memory && `${name} has no memory limit.`,
      ];
    },
  );
  const sharesHost =
    spec.hostNetwork || spec.hostPID || listOf(spec.volumes).some(({ hostPath }) => hostPath);
  return [sharesHost && "It shares the node's network, processes or files.", ...ofContainers].filter(
    (risk) => typeof risk === "string",
  );
}

export const kubernetes: Checker = {
  fits: /\.ya?ml$/i,
  async check({ text }) {
    if (!/^apiVersion:/m.test(text) || !/^kind:/m.test(text)) return [];
    if (/^\s*\{\{|: \{\{/m.test(text)) throw new Error("It is a template. Render it first.");
    const { LineCounter, parseAllDocuments } = await import("yaml");
    const lineCounter = new LineCounter();
    return Array.from(parseAllDocuments(text, { lineCounter, prettyErrors: false })).flatMap(
      (document): Finding[] => {
        const [error] = document.errors;
        if (error) return [{ line: lineCounter.linePos(error.pos[0]).line, message: error.message }];
        const { line } = lineCounter.linePos(document.contents?.range[0] ?? 0);
        const manifest = document.toJS();
        return listOf<{ kind?: string; metadata?: { name?: string }; spec?: Pod }>(
          manifest?.items ?? [manifest],
        ).flatMap(({ kind, metadata, spec }) =>
          risksOf(spec).map((risk) => ({ line, message: `${kind} ${metadata?.name}: ${risk}` })),
        );
      },
    );
  },
};
