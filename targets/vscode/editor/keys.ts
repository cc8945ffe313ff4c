// Keys of cloud providers are kept in the editor's secret storage, and given to the agent's process as variables.
import * as vscode from "vscode";
import { KEYS } from "../../../src/adapters/providers/cloud/keys.js";

const CHOICES = [
  ...Object.entries(KEYS).map(([label, [variable]]) => ({ label, description: variable })),
  { label: "The server of victor.baseUrl", description: "VICTOR_API_KEY" },
];

export async function storedKeys(secrets: vscode.SecretStorage): Promise<Record<string, string>> {
  const pairs = CHOICES.map(async ({ description }) => [description, await secrets.get(description)]);
  return Object.fromEntries((await Promise.all(pairs)).filter(([, key]) => key));
}

/** Returns whether a key was set or removed. */
export async function askForKey(secrets: vscode.SecretStorage): Promise<boolean> {
  const chosen = await vscode.window.showQuickPick(CHOICES, { title: "Whose key is it?" });
  if (!chosen) return false;
  const key = await vscode.window.showInputBox({
    title: chosen.description,
    prompt: "Paste the key, or leave this empty to remove it.",
    password: true,
    ignoreFocusOut: true,
  });
  if (key === undefined) return false;
  await (key.trim() ? secrets.store(chosen.description, key.trim()) : secrets.delete(chosen.description));
  return true;
}
