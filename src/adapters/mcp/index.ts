export { fromMcp, type McpClient, type McpToolOptions, mcpBridge } from "./tools.js";
