// What we use of AWS's library. It is loaded with the first reply from Bedrock, and a bundler keeps only these names.
export { Crc32 } from "@smithy/core/checksum";
export { EventStreamCodec } from "@smithy/core/event-streams";
