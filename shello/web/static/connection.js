// Requests to the server. While it is away they wait, and go on when it is back.

const RETRY_MS = 400;
const token = location.pathname.split("/")[1];
const encode = text => new TextEncoder().encode(text);
let reconnecting = null;

export const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

export async function request(url, options) {
  for (;;) {
    await reconnecting;
    try {
      const response = await fetch(url, options);
      const { status, headers, ok } = response;
      if (status !== 403) return { status, headers, ok, text: await response.text() };
    } catch (error) {
      if (error.name === "AbortError") throw error;
    }
    reconnecting ??= reconnect();
  }
}

/** Says in the page's top bar what is wrong, or with "" that nothing is. */
export function showProblem(problem) {
  const status = document.getElementById("connection");
  const text = problem || "Live";
  if (status.textContent !== text) status.textContent = text;
  status.className = problem ? "bad" : "good";
}

async function reconnect() {
  const now = new Date().toLocaleTimeString([], { hourCycle: "h23" });
  showProblem(`Not live since ${now}. Run shello web or /web, and this page goes on.`);
  do await sleep(RETRY_MS);
  while (!(await serverKnowsToken()));
  showProblem("");
  reconnecting = null;
}

/** Anyone may have taken the port, so the token is not sent until the server proves it has it. */
async function serverKnowsToken() {
  const challenge = crypto.randomUUID();
  const reply = await fetch("/", { headers: { "Shello-Challenge": challenge } }).catch(() => null);
  const hex = reply?.headers.get("Shello-Proof")?.match(/../g) ?? [];
  const proof = Uint8Array.from(hex, pair => parseInt(pair, 16));
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encode(token), algorithm, false, ["verify"]);
  return crypto.subtle.verify("HMAC", key, proof, encode(challenge));
}
