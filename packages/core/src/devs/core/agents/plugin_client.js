import { spawn } from "node:child_process";
import { existsSync } from "node:fs";

const TIMEOUT_MS = 30_000;

// Resolves to the reply of `devs hook`, and to {} on any trouble: the agent takes an exception for a denial.
function deliver(message) {
  return new Promise((resolve) => {
    const input = JSON.stringify(message);
    const command = CLIENT && existsSync(CLIENT) ? [CLIENT, [AGENT]] : [PROGRAM, ["hook", AGENT]];
    const child = spawn(...command, { stdio: ["pipe", "pipe", "ignore"] });
    const chunks = [];
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      resolve("");
    }, TIMEOUT_MS);
    const finish = () => {
      clearTimeout(timer);
      resolve(Buffer.concat(chunks).toString());
    };
    child.on("error", finish).on("close", finish);
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.stdin.on("error", () => {}).end(input);
  })
    .then((reply) => JSON.parse(reply) ?? {})
    .catch(() => ({}));
}

// One at a time, so that events which the agent does not wait for are still recorded in order.
let queue = Promise.resolve({});
const send = (message) => (queue = queue.then(() => deliver(message)));

// A handler that cannot throw, whatever shape a later version of the agent gives its events.
const safely =
  (handler) =>
  async (...given) => {
    try {
      return await handler(...given);
    } catch {
      return undefined;
    }
  };
