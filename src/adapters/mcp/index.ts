export { type ConnectOptions, connectMcp, type McpConnection } from "./connect.js";
export type { McpSignIn } from "./connection.js";
export { mcpHandler, mcpServer } from "./serve.js";
export { fromMcp, type McpClient, type McpToolOptions, mcpBridge } from "./tools.js";
