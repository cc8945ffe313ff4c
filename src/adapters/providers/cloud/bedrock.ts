import { AwsV4Signer } from "aws4fetch";
import { checkOptions } from "../../../core/options.js";
import type { Model } from "../../../core/ports/model.js";
import { urlOf } from "../http/endpoint.js";
import { patientFetch } from "../http/patient-fetch.js";
import {
  type CloudOptions,
  cloudModel,
  cloudOptionNames,
  hostLabel,
  required,
  setting,
} from "./cloud-model.js";
import { converseProtocol } from "./converse.js";
import { framesAsLines } from "./event-frames.js";
import { KEYS } from "./keys.js";

/** The AWS keys with which `bedrock()` signs its requests. */
export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  /** Needed only with temporary credentials. */
  sessionToken?: string;
}

/** The options of `bedrock()`: those of every hosted model, and the AWS region and credentials. */
export interface BedrockOptions extends CloudOptions {
  /** The AWS region. The default is AWS_REGION, or else us-east-1. */
  region?: string;
  /** For signing, in place of `apiKey`. A function is asked before each request, so AWS's credential providers fit. */
  credentials?: AwsCredentials | (() => Promise<AwsCredentials>);
}

/** A model on Amazon Bedrock, by its id, inference profile or ARN. */
export function bedrock(id: string, options: BedrockOptions = {}): Model {
  checkOptions("bedrock()", options, [...cloudOptionNames(), "region", "credentials"]);
  const provider = "bedrock";
  const { fetch: send = patientFetch } = options;
  return cloudModel(provider, id, options, converseProtocol({ provider, id }, options), async () => {
    const region = hostLabel(
      setting(options.region, "AWS_REGION", "AWS_DEFAULT_REGION") ?? "us-east-1",
      "region",
    );
    const apiKey = options.credentials ? undefined : setting(options.apiKey, KEYS.bedrock[0]);
    const credentials = apiKey ? undefined : await credentialsOf(options);
    return {
      url: urlOf(
        options.baseURL ?? `https://bedrock-runtime.${region}.amazonaws.com`,
        `/model/${encodeURIComponent(id)}/converse-stream`,
      ),
      apiKey,
      // As a header of ours it is masked in errors, which quote the signed request.
      headers: credentials?.sessionToken ? { "x-amz-security-token": credentials.sessionToken } : undefined,
      async fetch(url, init) {
        const signer =
          credentials &&
          new AwsV4Signer({
            ...credentials,
            url,
            method: init.method,
            headers: init.headers,
            body: init.body,
            service: "bedrock",
            region,
          });
        const lines = await framesAsLines();
        const response = await send(
          url,
          signer ? { ...init, headers: Object.fromEntries((await signer.sign()).headers) } : init,
        );
        return response.ok ? new Response(response.body?.pipeThrough(lines), response) : response;
      },
    };
  });
}

async function credentialsOf({ credentials }: BedrockOptions): Promise<AwsCredentials> {
  if (credentials) return typeof credentials === "function" ? credentials() : credentials;
  return {
    accessKeyId: required("bedrock", "apiKey", undefined, ...KEYS.bedrock),
    secretAccessKey: required("bedrock", "credentials", undefined, "AWS_SECRET_ACCESS_KEY"),
    sessionToken: setting(undefined, "AWS_SESSION_TOKEN"),
  };
}
